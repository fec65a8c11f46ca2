// SPDX-License-Identifier: GPL-2.0

// Scenarios in which this program takes the address of a stopped member, and the node dials it.

package main

import (
	"net"
	"os"
	"time"
)

func listen() net.Listener {
	listener := must(net.Listen("tcp", os.Args[3]))
	check(listener.(*net.TCPListener).SetDeadline(time.Now().Add(2 * patience)))
	return listener
}

// awaitHellos returns the two lanes of the node's next attempt. Other members are turned away.
func (n node) awaitHellos(listener net.Listener) (k link) {
	for k[0] == nil || k[1] == nil || k[0].preamble.Link != k[1].preamble.Link {
		l := readHello(must(listener.Accept()))
		if l == nil {
			continue
		}
		if l.preamble.From != n.id {
			l.Close()
			continue
		}
		source := l.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
		expect(source == n.address.Addr(), "dialled from %v", source)
		expect(l.preamble.Banner == version1 && l.preamble.Cluster == n.cluster,
			"the preamble is %+v", l.preamble)
		k[l.preamble.Lane] = l
	}
	return k
}

func (n node) accept(k link) link {
	for _, l := range k {
		expect(l.answer(n.key) == accepted, "the node's hello does not open")
	}
	for _, l := range k {
		expect(len(l.readFrame()) == 0, "the first frame is not empty")
	}
	return k.keepAlive()
}

// The node pings a member for as long as their link lasts.
func (n node) expectPings(k link, count int) {
	for ; count > 0; count-- {
		ping := k[control].await(typePing)
		expect(ping.From == n.id, "the node's PING is %+v", ping)
	}
}

func answerAsMember(n node) {
	// Twelve outlast the silence that would end the link, if our frames did not count.
	n.expectPings(n.accept(n.awaitHellos(listen())), 12)
}

// Runs until it is killed.
func answerWithWrongKey(n node) {
	listener := listen()
	n.key[0]++
	for {
		k := n.awaitHellos(listener)
		for _, l := range k {
			expect(l.answer(n.key) == wrongKey, "the hello opens under another key")
		}
		k.expectClosed("a refused connection")
	}
}

// Both ends dial at once, and both links open.
func rival(n node) {
	theirs := n.awaitHellos(listen())
	id := theirs[control].preamble.To
	ours := n.greetBoth(id)
	n.accept(theirs)
	ours.confirm().keepAlive()

	winner, loser := theirs, ours
	if id < n.id {
		winner, loser = ours, theirs
	}
	loser.expectClosed("the link that the higher identity dialled")
	n.expectPings(winner, 12)
}
