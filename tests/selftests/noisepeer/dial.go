// SPDX-License-Identifier: GPL-2.0

// Scenarios in which this program dials the node.

package main

import (
	"errors"
	"net"
	"os"
	"time"
)

const (
	strangersMax  = 16
	handshakesMax = 64
)

func ping(n node) {
	k := n.dial(randomID()).keepAlive().ping()

	check(k[control].writeFrame(append(k.pingPacket(), k.pingPacket()...)))
	k.expectPong()
	k.expectPong()

	split := k.pingPacket()
	check(k[control].writeFrame(split[:10]))
	check(k[control].writeFrame(split[10:]))
	k.expectPong()

	// The replica ignores this packet, but the transport would close the link on a bad frame.
	for rest := packet(make([]byte, packetMax)); len(rest) > 0; {
		size := len(rest)
		if size > bulkPlainMax {
			size = bulkPlainMax
		}
		check(k[bulk].writeFrame(rest[:size]))
		rest = rest[size:]
	}
	// Six keepalives outlast the silence that would end the link, if ours did not count.
	for i := 0; i < 6; i++ {
		expect(len(k[bulk].readFrame()) == 0, "a stranger was sent bulk data")
	}
	k.ping()
}

func (n node) expectVerdict(expected uint32, change func(*preamble)) {
	p := n.preamble(randomID())
	change(&p)
	l, verdict := n.greet(p)
	expect(verdict == expected, "verdict %d instead of %d", verdict, expected)
	expectClosed(l.Conn, "a refused connection")
}

func refusals(n node) {
	n.expectVerdict(unknownVersion, func(p *preamble) { p.Banner.Version++ })
	n.expectVerdict(unknownFeatures, func(p *preamble) { p.Features = 1 })
	n.expectVerdict(malformed, func(p *preamble) { p.Lane = 2 })
	n.expectVerdict(wrongMember, func(p *preamble) { p.To++ })
	n.expectVerdict(wrongCluster, func(p *preamble) { p.Cluster[0]++ })
}

func dialWithWrongKey(n node) {
	n.key[0]++
	n.expectVerdict(wrongKey, func(*preamble) {})
}

func replay(n node) {
	k := n.greetBoth(randomID())
	var confirmations [2][]byte
	var copies [2]net.Conn

	for i, l := range k {
		confirmations[i] = l.seal(nil)
		must(l.Write(confirmations[i]))
	}
	k.keepAlive().ping()
	for i, l := range k {
		copies[i] = n.connect()
		must(copies[i].Write(l.hello))
		expect(decode[answer](copies[i]).Verdict == accepted, "the copy is no good")
	}
	k.ping()
	for i, conn := range copies {
		must(conn.Write(confirmations[i]))
	}
	for _, conn := range copies {
		expectClosed(conn, "a replayed connection")
	}
	k.ping()
}

// The old link stays lively, so only the new one can be what ends it.
func restart(n node) {
	id := randomID()
	old := n.dial(id).keepAlive().ping()
	fresh := n.dial(id).keepAlive().ping()
	old.expectClosed("the link from before a restart")
	fresh.ping()
}

func strangers(n node) {
	var links []link

	for i := 0; i < strangersMax; i++ {
		links = append(links, n.dial(randomID()).keepAlive().ping())
	}
	n.expectVerdict(crowded, func(*preamble) {})
	for _, k := range links {
		k.ping()
	}
}

func silence(n node) {
	mute := n.connect()
	unconfirmed := n.greetBoth(randomID())
	single, _ := n.greet(n.preamble(randomID()))
	check(single.writeFrame(nil))

	n.dial(randomID()).ping().expectClosed("a silent link")
	expectClosed(mute, "a connection with no hello")
	unconfirmed.expectClosed("an unconfirmed connection")
	expectClosed(single.Conn, "one lane without the other")
}

// sendAndHangUp expects the node to close its side as well.
func sendAndHangUp(conn net.Conn, data []byte) {
	// The node may close before it has had it all.
	conn.Write(data)
	conn.(*net.TCPConn).CloseWrite()
	expectClosed(conn, "a connection that ended")
}

func flip(data []byte, at int) []byte {
	flipped := append([]byte(nil), data...)
	flipped[at] ^= 1 << (at % 8)
	return flipped
}

func badHellos(n node) {
	l, _ := n.greet(n.preamble(randomID()))
	l.Close()
	for i := range l.hello {
		sendAndHangUp(n.connect(), random(1+i*i))
		sendAndHangUp(n.connect(), append(encode(version1), random(i*i)...))
		sendAndHangUp(n.connect(), l.hello[:i])

		conn := n.connect()
		must(conn.Write(flip(l.hello, i)))
		if i >= len(version1.Magic) {
			expect(decode[answer](conn).Verdict != accepted, "byte %d can change", i)
		}
		expectClosed(conn, "a damaged hello")
	}
}

func badFrames(n node) {
	for i := 0; i < 60; i += 6 {
		k := n.dial(randomID()).ping()
		sendAndHangUp(k[control].Conn, k[control].seal(k.pingPacket())[:i])
		k.expectClosed("the other lane of a truncated one")

		// With the link kept lively, only the damage can be what ends it.
		k = n.dial(randomID()).ping()
		must(k[i/6%2].Write(flip(k[i/6%2].seal(k.pingPacket()), i)))
		k.keepAlive().expectClosed("a link with a damaged frame")
	}
	for _, size := range []uint32{0, packetMax + 1, 1<<32 - 1} {
		k := n.dial(randomID()).keepAlive().ping()
		check(k[bulk].writeFrame(encode(size)))
		k.expectClosed("a link with a bad packet size")
	}
	// Hanging up inside a large packet must free it.
	for i := 0; i < 20; i++ {
		k := n.dial(randomID()).ping()
		sendAndHangUp(k[bulk].Conn, k[bulk].seal(encode(uint32(packetMax))))
		k.close()
	}
}

func garbage(n node) {
	badHellos(n)
	badFrames(n)
}

func countOpen(conns []net.Conn) (open int) {
	for _, conn := range conns {
		check(conn.SetDeadline(time.Now().Add(10 * time.Millisecond)))
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			open++
		}
	}
	return open
}

// A key holder that is half way through its handshake outlasts more idle connections than fit.
func idle(n node) {
	var conns []net.Conn

	for len(conns) < 1000 {
		began := time.Now()
		k := n.greetBoth(randomID())
		for i := 0; i < handshakesMax+8; i++ {
			conns = append(conns, n.connect())
		}
		// Connections are accepted in order, so by now the node has seen them all.
		n.dial(randomID()).ping().close()
		// On a slow guest, the handshake may have met its deadline instead.
		if time.Since(began) < 2*time.Second {
			k.confirm().ping()
		}
		k.close()
	}
	// Newest first, because the deadline would soon close them anyway.
	for i, j := 0, len(conns)-1; i < j; i, j = i+1, j-1 {
		conns[i], conns[j] = conns[j], conns[i]
	}
	open := countOpen(conns)
	expect(open <= handshakesMax, "the node holds %d idle connections", open)
}
