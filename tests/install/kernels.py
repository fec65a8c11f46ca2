#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""One cluster of three different kernels. tests/install/run starts this."""
from harness import NODES, Failure, Machine, address, run_steps

from guest import KERNEL_ARGUMENTS

kernels = dict(zip(NODES, ("6.1", "6.12", "7.3")))
machines = {node: Machine(node, 32 << 20) for node in NODES}


def run(node, command):
    status, output = machines[node].ask(f"run {command}")
    if status:
        raise Failure(f"{node}# {command}\n{output}\nexit status {status}")
    return output


def boot():
    for node, machine in machines.items():
        machine.start(f"{kernels[node]}/vmlinuz", f"{kernels[node]}/initramfs", KERNEL_ARGUMENTS)
    for node, machine in machines.items():
        machine.await_boot()
        run(node, f"uname -r | grep -q '^{kernels[node]}\\.' && {machine.network_commands()}")


def all_hold(last):
    for node in NODES:
        run(node, f'paxlog wait --healthy && [ "$(paxlog read)" = "$(seq {last})" ]')


def form():
    """Linux 6.1, 6.12 and 7.3 form one cluster"""
    boot()
    run("a", f"paxlog init /dev/vda --node a --address {address('a')}")
    for member, node in "ab", "bc":
        token = run(member, f"paxlog peer add {node} {address(node)}").split()[-1]
        run(node, f"echo {token} | paxlog join /dev/vda")


def lead():
    """each kernel leads while all three append, and they agree"""
    last = 0
    for leader in NODES:
        run("a", f"paxlog transfer {leader}")
        for node in NODES:
            run(node, f"seq {last + 1} {last + 100} | paxlog append --lines")
            last += 100
    all_hold(last)


def swap():
    """each kernel reads the disk that another wrote, after a power cut"""
    for machine in machines.values():
        machine.power_off()
    kernels.update(a=kernels["c"], b=kernels["a"], c=kernels["b"])
    boot()
    for node in NODES:
        run(node, "paxlog up /dev/vda")
    all_hold(900)


run_steps(machines.values(), [form, lead, swap])
