# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
---
name: paxlog
protocol: genetlink
uapi-header: paxlog_netlink.h

doc: |
  Manages durable, replicated logs, from any network namespace. Every operation but get needs
  CAP_SYS_ADMIN in the initial user namespace. A refusal has an extended acknowledgment that names
  the cause. ETIMEDOUT alone means "outcome unknown"; EHOSTUNREACH means no quorum and no change.

definitions:
  - name: nl-mode
    type: enum
    entries: [open, init, join, recover]
  - name: nl-election
    type: enum
    entries: [paxos, raft]
  - name: nl-duty
    type: enum
    entries: [voter, learner, witness]
  - name: nl-phase
    type: enum
    entries: [asking, loading, running, stopping, stopped, down]
  - name: nl-standing
    type: enum
    entries: [invited, joining, learner, follower, candidate, leader, leaving, witness]

attribute-sets:
  - name: paxlog
    attributes:
      - name: pad
        type: pad
      - name: log
        type: string
      - name: unchanged
        type: flag
      - name: timeout-ms
        type: u32
      - name: force
        type: flag
      - name: mode
        type: u32
        enum: nl-mode
      - name: device
        type: string
        doc: A block device's path; in a status, /dev/ and its kernel name.
      - name: size
        type: u64
        doc: Bytes of the device to format; all of it without this.
      - name: name
        type: string
        doc: The name of a member.
      - name: address
        type: nest
        nested-attributes: address
      - name: duty
        type: u32
        enum: nl-duty
      - name: election
        type: u32
        enum: nl-election
      - name: cluster-id
        type: binary
        checks: {exact-len: 16}
        display-hint: hex
      - name: key
        type: binary
        checks: {exact-len: 32}
        display-hint: hex
        doc: The cluster's secret, never in a status.
      - name: serial
        type: u32
        doc: Which admission a token is for.
      - name: seed
        type: nest
        nested-attributes: address
        multi-attr: true
      - name: settings
        type: nest
        nested-attributes: setting
      - name: damaged
        type: u64
        doc: Blocks that are still damaged.
      - name: version
        type: string
        doc: The version of the module.
      - name: device-major
        type: u32
      - name: device-minor
        type: u32
      - name: phase
        type: u32
        enum: nl-phase
      - name: stop-errno
        type: u32
        doc: EIO if the disk failed, ENODEV if this node was removed.
      - name: stop-reason
        type: string
        doc: The cause and the remedy.
      - name: self
        type: nest
        nested-attributes: member
      - name: peer
        type: nest
        nested-attributes: member
        multi-attr: true
      - name: leader
        type: string
        doc: The leader's name, if one is known.
      - name: term
        type: u64
      - name: last-index
        type: u64
      - name: commit-index
        type: u64
      - name: applied-index
        type: u64
      - name: first
        type: u64
        doc: The oldest entry; last + 1 when the log is empty.
      - name: last
        type: u64
      - name: used
        type: u64
        doc: In bytes.
      - name: capacity
        type: u64
        doc: In bytes.
      - name: capacity-max
        type: u64
        doc: The most that the smallest member's device allows.
      - name: snapshot-through
        type: u64
      - name: snapshot-size
        type: u64
      - name: full
        type: flag
        doc: An append was refused for lack of space, and none was freed since.
      - name: quorum
        type: flag
      - name: changing
        type: flag
        doc: A change of voters is under way.
      - name: can-lose
        type: u32
        doc: Connected voters beyond a quorum.
      - name: disk-stalled
        type: flag
      - name: disk-latency-us
        type: u64
      - name: journal-damaged
        type: flag
        doc: It lost acknowledged data, and waits for a peer's copy.
      - name: repaired-blocks
        type: u64
      - name: damage
        type: nest
        nested-attributes: damage
        multi-attr: true
      - name: catch-up-done
        type: u64
      - name: catch-up-total
        type: u64
      - name: verify-done
        type: u64
      - name: verify-total
        type: u64
      - name: listen-errno
        type: u32
        doc: Why this node is not listening, if it should be.
      - name: listen-error
        type: string
        doc: A sentence that names the address.
      - name: refused
        type: string
        doc: A node that was just turned away, and why.
      - name: rotating
        type: flag
        doc: The old key is still accepted.
      - name: marking
        type: flag
        doc: This leader commits with the witness, and so with fewer copies.
      - name: last-token
        type: u64
        doc: The newest lock token.
      - name: commit-latency
        type: nest
        nested-attributes: histogram
        doc: Appends made through this node.
      - name: disk-latency
        type: nest
        nested-attributes: histogram
        doc: Durable writes and flushes.

  - name: address
    attributes:
      - name: pad
        type: pad
      - name: ip
        type: binary
        checks: {exact-len: 16}
        display-hint: ipv6
        doc: IPv6, or IPv4 mapped into ::ffff:0:0/96.
      - name: port
        type: u16
      - name: id
        type: u64
        doc: The identity of the member that listens there.

  - name: setting
    attributes:
      - name: pad
        type: pad
      - name: heartbeat-ms
        type: u64
        doc: 5 to a third of the election timeout.
      - name: election-ms
        type: u64
        doc: Up to 60 s.
      - name: timeout-ms
        type: u64
        doc: A request's default wait, 1 ms to 1 h.
      - name: capacity
        type: u64
        doc: In bytes.
      - name: retain-bytes
        type: u64
      - name: retain-ms
        type: u64
      - name: preferred
        type: string
        doc: The member that should lead; empty for none.
      - name: lease-ms
        type: u64

  - name: member
    attributes:
      - name: pad
        type: pad
      - name: id
        type: u64
      - name: serial
        type: u32
      - name: name
        type: string
      - name: address
        type: nest
        nested-attributes: address
      - name: duty
        type: u32
        enum: nl-duty
      - name: standing
        type: u32
        enum: nl-standing
      - name: voter
        type: flag
        doc: It counts towards a quorum now.
      - name: connected
        type: flag
        doc: Heard from lately, directly or not.
      - name: relayed
        type: flag
        doc: Only through another member.
      - name: superseded
        type: flag
        doc: An old or copied disk is using this identity.
      - name: lag
        type: u64
        doc: Entries behind this node.
      - name: silent-us
        type: u64
        doc: Since it was last heard from; absent if never.
      - name: expires-ms
        type: u64
        doc: When its unused token ends, counted from 1970.
      - name: error
        type: string
        doc: Why there is no connection to it, if that is known.
      - name: has-key
        type: flag
        doc: It has saved the newest key.

  - name: damage
    attributes:
      - name: pad
        type: pad
      - name: block
        type: u64
        doc: Its number in the archive.
      - name: blocks
        type: u64
      - name: first
        type: u64
        doc: The entries that cannot be read.
      - name: last
        type: u64

  - name: histogram
    attributes:
      - name: pad
        type: pad
      - name: sum-us
        type: u64
      - name: count
        type: u64
        multi-attr: true
        doc: For each bucket in turn. Bounds double from 32 us, and the last bucket has none.

operations:
  list:
    - name: get
      doc: The status of one log, or of all. Never waits for a disk or a peer.
      attribute-set: paxlog
      do:
        request:
          attributes: [log]
        reply: &status
          attributes: [log, device, cluster-id, election, settings, version, device-major,
                       device-minor, phase, stop-errno, stop-reason, self, peer, leader, term,
                       last-index, commit-index, applied-index, first, last, used, capacity,
                       capacity-max, snapshot-through, snapshot-size, full, quorum, changing,
                       can-lose, disk-stalled, disk-latency-us, journal-damaged, repaired-blocks,
                       damage, catch-up-done, catch-up-total, verify-done, verify-total,
                       listen-errno, listen-error, refused, rotating, marking, last-token,
                       commit-latency, disk-latency]
      dump:
        reply: *status
    - name: up
      doc: |
        Attaches a block device, with sockets in the caller's network namespace. Mode open recovers
        it. Mode init formats it as a new cluster. Mode join has the cluster check a token's fields,
        and only then formats it. Mode recover makes it the only member of a new cluster, with every
        entry that it holds.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, mode, device, size, cluster-id, key, election, serial, name,
                       address, seed]
        reply:
          attributes: [log, unchanged]
    - name: down
      doc: Hands leadership over, unless forced, and frees the port and the device.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, force]
        reply:
          attributes: [log, unchanged]
    - name: peer-add
      doc: Admits a member. Unless it has already joined, replies with the fields of its token.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name, address, duty]
        reply:
          attributes: [log, unchanged, cluster-id, key, election, serial, name, address, duty, seed]
    - name: peer-remove
      doc: Removes a member.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name]
        reply:
          attributes: [log, unchanged]
    - name: peer-replace
      doc: Gives a member a new identity, and replies with the fields of its token.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name, address]
        reply:
          attributes: [log, unchanged, cluster-id, key, election, serial, name, address, duty, seed]
    - name: peer-promote
      doc: Makes a learner a voter.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name]
        reply:
          attributes: [log, unchanged]
    - name: peer-set
      doc: Changes a member's address, on this node at once and then through the log.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name, address]
        reply:
          attributes: [log, unchanged]
    - name: set
      doc: Changes exactly one replicated setting.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, settings]
        reply:
          attributes: [log, unchanged]
    - name: transfer
      doc: Moves leadership to the named member, or to any other voter.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, name]
        reply:
          attributes: [log, unchanged]
    - name: verify
      doc: Checks and repairs the whole device.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms]
        reply:
          attributes: [log, unchanged, damaged]
    - name: change-ntf
      doc: A log's phase, role, term, leader, members, settings or damage have changed.
      notify: get
      mcgrp: monitor
    - name: key-rotate
      doc: Gives the cluster a new key. The old one is retired once every member has saved it.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms]
        reply:
          attributes: [log, unchanged]
    - name: restore
      doc: Sets the number of an unused log's first entry, and moves lock tokens forward.
      attribute-set: paxlog
      do:
        request:
          attributes: [log, timeout-ms, first, last-token]
        reply:
          attributes: [log, unchanged]

mcast-groups:
  list:
    - name: monitor
