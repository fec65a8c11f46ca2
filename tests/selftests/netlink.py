# SPDX-License-Identifier: GPL-2.0
"""The cases of netlink.sh. They share one process, since ynl takes seconds to load a spec."""
import contextlib
import copy
import ctypes
import errno
import io
import ipaddress
import json
import os
import re
import runpy
import socket
import subprocess
import sys
import time
import traceback

SOURCE = os.environ["PAXLOG_KERNEL_SOURCE"]
sys.path.insert(0, f"{SOURCE}/tools/net/ynl")
from lib import Netlink, NlError, YnlFamily  # noqa: E402

SPEC = "uapi/paxlog.yaml"
SIZE = 128 << 20
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
CAP_SYS_ADMIN = 21

libc = ctypes.CDLL(None, use_errno=True)
family = YnlFamily(SPEC, "")


def address(port, ip="::ffff:127.0.0.1"):
    return {"ip": ipaddress.ip_address(ip).packed, "port": port}


def do(operation, log, via=family, **fields):
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return via.do(operation, {"log": log, **fields})


@contextlib.contextmanager
def refused(code, pattern):
    try:
        yield
    except NlError as error:
        assert error.error == code and re.search(pattern, error.nl_msg.extack["msg"]), error
    else:
        raise AssertionError(f"not refused with /{pattern}/")


def wait_for(log, condition):
    deadline = time.monotonic() + 60
    while not condition(status := do("get", log)):
        assert time.monotonic() < deadline, status
        time.sleep(0.1)


def is_blank(device):
    with open(device, "rb") as disk:
        return disk.read(1 << 20) == bytes(1 << 20)


def join(log, device, token, **changes):
    fields = {name: token[name] for name in ("cluster-id", "key", "election", "serial", "name")}
    fields["address"] = address(**token["address"])
    fields["seed"] = [{**address(s["port"], s["ip"]), "id": s["id"]} for s in token["seed"]]
    return do("up", log, mode="join", device=device, size=SIZE, **{**fields, **changes})


def own_socket():
    """The family, through a socket with this process's present identity and namespaces."""
    other = copy.copy(family)
    other.sock = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, family.nlproto.proto_num)
    for option in Netlink.NETLINK_CAP_ACK, Netlink.NETLINK_EXT_ACK:
        other.sock.setsockopt(Netlink.SOL_NETLINK, option, 1)
    other.async_msg_queue = []
    return other


def succeeds(function):
    try:
        function()
        return True
    except (Exception, SystemExit):
        print(re.sub("(?m)^", "# ", traceback.format_exc()), flush=True)
        return False


def in_child(function):
    child = os.fork()
    if not child:
        os._exit(0 if succeeds(function) else 1)
    assert os.waitpid(child, 0)[1] == 0


def changes_nothing(become):
    key = bytes.fromhex(do("peer-add", "a", name="y", address=address(7719))["key"])
    request = {"name": "z", "address": address(7720), "device": "/dev/vdd", "mode": "init"}

    def summary():
        status = do("get", "a")
        return status["self"]["address"], [p["name"] for p in status["peer"]], status["settings"]

    def attempt():
        become()
        other = own_socket()
        for operation in set(family.ops) - {"get"}:
            with refused(errno.EPERM, "CAP_SYS_ADMIN"):
                do(operation, "a", other, settings={"timeout-ms": 1234}, **request)
        seen = other.dump("get", {}) + [do("get", "a", other)]
        assert len(seen) == 3 and key.hex(" ") not in str(seen)

    before = summary()
    in_child(attempt)
    assert summary() == before and is_blank("/dev/vdd")


def test_cli_py_accepts_the_specification_and_makes_a_working_log():
    request = {"log": "a", "mode": "init", "device": "/dev/vda", "size": SIZE, "name": "a",
               "election": "raft", "address": address(7701)}
    sys.argv = ["cli.py", "--spec", SPEC, "--output-json", "--do", "up",
                "--schema", f"{SOURCE}/Documentation/netlink/genetlink.yaml",
                "--json", json.dumps(request, default=bytes.hex)]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(f"{SOURCE}/tools/net/ynl/cli.py", run_name="__main__")
    assert json.loads(output.getvalue()) == {"log": "a"}
    with open("/dev/paxlog-a", "w") as log:
        log.write("hello\n")
    assert do("up", **request)["unchanged"]
    status = do("get", "a")
    assert {"phase": "running", "election": "raft", "leader": "a", "device": "/dev/vda",
            "last": 1}.items() <= status.items(), status


def test_the_specification_has_the_numbers_of_the_header():
    spec, numbers = family.yaml, {}
    lists = {f"a-{s['name']}".removesuffix("-paxlog"): s["attributes"]
             for s in spec["attribute-sets"]}
    for prefix, items in {**lists, "cmd": spec["operations"]["list"]}.items():
        numbers |= {f"{prefix}-{item['name']}": n for n, item in enumerate(items, 1)}
        numbers[f"{prefix}-max"] = len(items)
    for enum in spec["definitions"]:
        numbers |= {f"{enum['name']}-{entry}": n for n, entry in enumerate(enum["entries"])}
    source = "".join(f"_Static_assert(PAXLOG_{name.upper().replace('-', '_')} == {n});\n"
                     for name, n in numbers.items())
    subprocess.run("gcc -fsyntax-only -include uapi/paxlog_netlink.h -xc -".split(),
                   input=source, text=True, check=True)


def test_refusals_name_their_cause_and_leave_the_disk_alone():
    init = {"mode": "init", "name": "x", "device": "/dev/vdd", "address": address(7709)}
    for code, pattern, operation, log, fields in [
        (errno.EINVAL, "a log's name is", "get", "../x", {}),
        (errno.ENOENT, "not up", "transfer", "x", {}),
        (errno.ENOTBLK, "not a block device", "up", "x", {"device": "/dev/null"}),
        (errno.EBUSY, "in use", "up", "x", {"device": "/dev/vda"}),
        (errno.ENODATA, "holds no paxlog", "up", "x", {"device": "/dev/vdd"}),
        (errno.EEXIST, "up on another device", "up", "a", {"device": "/dev/vdd"}),
        (errno.EINVAL, "more than the device has", "up", "x", {**init, "size": 2 << 30}),
        (errno.ENOSPC, "at least 16 MiB", "up", "x", {**init, "size": 1 << 20}),
        (errno.EINVAL, "a name is", "up", "x", {**init, "name": "x\ny"}),
        (errno.EINVAL, "one host's", "up", "x", {**init, "address": address(7709, "::")}),
        (errno.EADDRINUSE, "7701", "up", "x", {**init, "address": address(7701)}),
        (errno.EADDRNOTAVAIL, "on loopback", "peer-add", "a",
         {"name": "b", "address": address(7700, "::ffff:10.0.0.2")}),
        (errno.EINVAL, "exactly one", "set", "a", {"settings": {}}),
    ]:
        with refused(code, pattern):
            do(operation, log, **fields)
    subprocess.run(["blockdev", "--setro", "/dev/vde"], check=True)
    with refused(errno.EROFS, "read-only"):
        do("up", "x", **{**init, "device": "/dev/vde"})
    assert is_blank("/dev/vdd") and not os.path.exists("/dev/paxlog-x")


def test_a_token_is_checked_before_the_disk_is_formatted():
    token = do("peer-add", "a", name="b", duty="learner", address=address(7702))
    with refused(errno.EHOSTUNREACH, "did not answer.*key"):
        join("b", "/dev/vdb", token, key=bytes(32), timeout_ms=3000)
    assert is_blank("/dev/vdb")
    join("b", "/dev/vdb", token)
    wait_for("b", lambda s: s["self"]["standing"] == "learner" and s["last"] == 1)
    assert join("b", "/dev/vdb", token)["unchanged"]
    assert "key" not in do("peer-add", "a", name="b", duty="learner", address=address(7702))
    with refused(errno.EKEYREJECTED, "has been used"):
        join("c", "/dev/vdc", token, address=address(7703))
    assert is_blank("/dev/vdc")


def test_members_settings_and_leadership_can_be_changed():
    do("peer-promote", "b", name="b")
    wait_for("a", lambda s: "voter" in s["peer"][0] and "changing" not in s)
    do("peer-set", "a", name="a", address=address(7711))
    assert "unchanged" not in do("set", "a", settings={"timeout-ms": 20000})
    assert do("set", "a", settings={"timeout-ms": 20000})["unchanged"]
    wait_for("b", lambda s: s["peer"][0]["address"]["port"] == 7711
             and s["settings"]["timeout-ms"] == 20000)
    assert do("verify", "a")["damaged"] == 0
    first = do("peer-add", "a", name="c", address=address(7703))
    second = do("peer-replace", "a", name="c", address=address(7713))
    assert second["key"] == first["key"] and second["address"]["port"] == 7713
    do("peer-remove", "a", name="c")
    do("transfer", "a", name="b")
    assert {s["log"]: s.get("leader") for s in family.dump("get", {})} == {"a": "b", "b": "b"}


def test_down_hands_over_and_is_announced_in_every_namespace_without_the_key():
    def watch():
        assert libc.unshare(CLONE_NEWNET) == 0
        monitor = own_socket()
        monitor.ntf_subscribe("monitor")
        do("transfer", "b", name="b")
        do("down", "b")
        monitor.check_ntf()
        events = [event["msg"] for event in monitor.async_msg_queue]
        assert any(event.get("leader") == "a" for event in events), events
        assert [event["phase"] for event in events if event["log"] == "b"][-1] == "down"
        assert not any("key" in event for event in events)

    in_child(watch)
    assert do("down", "b")["unchanged"]
    do("up", "b", device="/dev/vdb")


def test_an_unprivileged_user_can_change_nothing():
    changes_nothing(lambda: os.setuid(65534))


def test_root_in_a_user_namespace_can_change_nothing():
    def become():
        assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0

    changes_nothing(become)


def test_every_capability_but_sys_admin_is_not_enough():
    def become():
        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert libc.capget(header, sets) == 0
        sets[0] &= ~(1 << CAP_SYS_ADMIN)
        assert libc.capset(header, sets) == 0

    changes_nothing(become)


def test_rmmod_takes_idle_logs_down():
    with open("/dev/paxlog-a"):
        assert b"in use" in subprocess.run(["rmmod", "paxlog"], capture_output=True).stderr
    subprocess.run(["rmmod", "paxlog"], check=True)
    assert not os.path.exists("/dev/paxlog-a")
    subprocess.run("paxlog -L a up /dev/vda".split(), check=True, stdout=subprocess.DEVNULL)
    with open("/dev/paxlog-a") as log:
        assert log.readline() == "hello\n"


tests = [test for name, test in list(globals().items()) if name.startswith("test_")]
print(f"TAP version 13\n1..{len(tests)}", flush=True)
failures = 0
for number, test in enumerate(tests, 1):
    passed = succeeds(test)
    failures += not passed
    name = test.__name__.removeprefix("test_").replace("_", " ")
    print(f"{'ok' if passed else 'not ok'} {number} - {name}", flush=True)
sys.exit(failures > 0)
