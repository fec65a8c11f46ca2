// SPDX-License-Identifier: GPL-2.0

// The format in docs/transport.md.

package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/flynn/noise"
)

const (
	control = 0
	bulk    = 1

	accepted        = 0
	unknownVersion  = 2
	unknownFeatures = 3
	malformed       = 4
	wrongCluster    = 5
	wrongKey        = 6
	wrongMember     = 7
	crowded         = 8

	typePing = 1
	typePong = 2
	// A node answers a member whose serial number is newer than any that it knows.
	newcomer = 1<<32 - 1

	tagSize      = 16
	noiseSize    = 48
	bulkPlainMax = 65520 - tagSize
	packetMax    = 1<<20 + 64<<10

	patience = 30 * time.Second
)

type banner struct {
	Magic   [6]byte
	Version uint16
}

var version1 = banner{[6]byte{'p', 'a', 'x', 'l', 'o', 'g'}, 1}

type preamble struct {
	Banner         banner
	Features, Lane uint32
	Cluster        [16]byte
	From, To, Link uint64
}

type answer struct {
	Banner  banner
	Verdict uint32
	Noise   [noiseSize]byte
}

// The replica's PING and PONG.
type message struct {
	Type, Flags   uint8
	Reserved      uint16
	Serial        uint32
	From, To, Run uint64
	Seq           uint64
	Version       uint64
}

type lane struct {
	net.Conn
	preamble      preamble
	hello         []byte // as it went on the wire
	sending       sync.Mutex
	send, receive *noise.CipherState
	plain         bytes.Buffer
}

type link [2]*lane

func random(size int) []byte {
	data := make([]byte, size)
	must(rand.Read(data))
	return data
}

func randomID() uint64 {
	return decode[uint64](bytes.NewReader(random(8))) | 1
}

func handshake(key [32]byte, prologue preamble, initiator bool) *noise.HandshakeState {
	suite := noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashBLAKE2s)
	return must(noise.NewHandshakeState(noise.Config{
		CipherSuite:           suite,
		Pattern:               noise.HandshakeNN,
		Initiator:             initiator,
		Prologue:              encode(prologue),
		PresharedKey:          key[:],
		PresharedKeyPlacement: 0,
	}))
}

func (n node) connect() net.Conn {
	conn := must(net.DialTimeout("tcp", n.address.String(), patience))
	check(conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func (n node) preamble(from uint64) preamble {
	return preamble{version1, 0, control, n.cluster, from, n.id, randomID()}
}

// greet sends a hello and reads the answer. It does not confirm the key.
func (n node) greet(p preamble) (*lane, uint32) {
	state := handshake(n.key, p, true)
	hello, _, _, err := state.WriteMessage(encode(p), nil)
	check(err)
	l := &lane{Conn: n.connect(), preamble: p, hello: hello}
	must(l.Write(hello))

	reply := decode[answer](l.Conn)
	expect(reply.Banner == version1, "the answer starts with %v", reply.Banner)
	if reply.Verdict == accepted {
		_, l.send, l.receive, err = state.ReadMessage(nil, reply.Noise[:])
		check(err)
	}
	return l, reply.Verdict
}

func (n node) greetBoth(from uint64) (both link) {
	p := n.preamble(from)
	for p.Lane = control; p.Lane <= bulk; p.Lane++ {
		l, verdict := n.greet(p)
		expect(verdict == accepted, "refused with verdict %d", verdict)
		both[p.Lane] = l
	}
	return both
}

func (n node) dial(from uint64) link {
	return n.greetBoth(from).confirm()
}

// readHello leaves the lane ready for answer.
func readHello(conn net.Conn) *lane {
	check(conn.SetDeadline(time.Now().Add(patience)))
	l := &lane{Conn: conn, hello: make([]byte, len(encode(preamble{}))+noiseSize)}
	if _, err := io.ReadFull(conn, l.hello); err != nil {
		// The dialler has given up on this attempt.
		conn.Close()
		return nil
	}
	l.preamble = decode[preamble](bytes.NewReader(l.hello))
	return l
}

func (l *lane) answer(key [32]byte) (verdict uint32) {
	state := handshake(key, l.preamble, false)
	reply := answer{Banner: version1, Verdict: wrongKey}

	if _, _, _, err := state.ReadMessage(nil, l.hello[len(l.hello)-noiseSize:]); err == nil {
		reply.Verdict = accepted
		_, l.receive, l.send, err = state.WriteMessage(reply.Noise[:0], nil)
		check(err)
	}
	// If the dialler has hung up, the next read shows it.
	l.Write(encode(reply))
	return reply.Verdict
}

func (l *lane) seal(plain []byte) []byte {
	return must(l.send.Encrypt(encode(uint16(len(plain)+tagSize)), nil, plain))
}

func (l *lane) writeFrame(plain []byte) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err := l.Write(l.seal(plain))
	return err
}

func (l *lane) readFrame() []byte {
	sealed := make([]byte, decode[uint16](l.Conn))
	must(io.ReadFull(l.Conn, sealed))
	return must(l.receive.Decrypt(nil, nil, sealed))
}

func packet(data []byte) []byte {
	return append(encode(uint32(len(data))), data...)
}

func (l *lane) take(size int) []byte {
	for l.plain.Len() < size {
		l.plain.Write(l.readFrame())
	}
	return l.plain.Next(size)
}

// await skips packets until a PING or a PONG, as asked.
func (l *lane) await(kind uint8) message {
	for {
		data := l.take(int(decode[uint32](bytes.NewReader(l.take(4)))))
		if data[0] == kind {
			return decode[message](bytes.NewReader(data))
		}
	}
}

func expectClosed(conn net.Conn, what string) {
	_, err := io.Copy(io.Discard, conn)
	expect(!errors.Is(err, os.ErrDeadlineExceeded), "the node kept %s", what)
	conn.Close()
}

func (k link) confirm() link {
	for _, l := range k {
		check(l.writeFrame(nil))
	}
	return k
}

// keepAlive sends empty frames until the link closes.
func (k link) keepAlive() link {
	go func() {
		for k[control].writeFrame(nil) == nil && k[bulk].writeFrame(nil) == nil {
			time.Sleep(200 * time.Millisecond)
		}
	}()
	return k
}

func (k link) pingPacket() []byte {
	p := k[control].preamble
	return packet(encode(message{Type: typePing, Serial: newcomer, From: p.From, To: p.To}))
}

func (k link) expectPong() {
	p, pong := k[control].preamble, k[control].await(typePong)
	expect(pong.From == p.To && pong.To == p.From, "the PONG is %+v", pong)
}

func (k link) ping() link {
	check(k[control].writeFrame(k.pingPacket()))
	k.expectPong()
	return k
}

func (k link) expectClosed(what string) {
	for _, l := range k {
		expectClosed(l.Conn, what)
	}
}

func (k link) close() {
	for _, l := range k {
		l.Close()
	}
}
