// SPDX-License-Identifier: GPL-2.0

// Noisepeer speaks paxlog's transport on an independent Noise implementation, and checks how one
// node of a test cluster behaves toward it.
//
//	usage: noisepeer SCENARIO NODE:PORT [LISTEN:PORT] <TOKEN
//
// The join token supplies the cluster's id and key, and the node's identity.
package main

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/netip"
	"os"
	"strings"
)

type node struct {
	address netip.AddrPort
	id      uint64
	cluster [16]byte
	key     [32]byte
}

var scenarios = map[string]func(node){
	"ping":      ping,
	"refusals":  refusals,
	"wrong-key": dialWithWrongKey,
	"replay":    replay,
	"restart":   restart,
	"strangers": strangers,
	"silence":   silence,
	"garbage":   garbage,
	"idle":      idle,

	"answer":           answerAsMember,
	"answer-wrong-key": answerWithWrongKey,
	"rival":            rival,
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(condition bool, format string, arguments ...any) {
	if !condition {
		panic(fmt.Sprintf(format, arguments...))
	}
}

func encode(value any) []byte {
	var buffer bytes.Buffer

	check(binary.Write(&buffer, binary.LittleEndian, value))
	return buffer.Bytes()
}

func decode[T any](from io.Reader) (value T) {
	check(binary.Read(from, binary.LittleEndian, &value))
	return value
}

func findNode(token string, address netip.AddrPort) node {
	type endpoint struct {
		IP   [16]byte
		Port uint16
	}

	text := strings.ToUpper(strings.TrimPrefix(strings.TrimSpace(token), "paxlog1"))
	encoding := base32.StdEncoding.WithPadding(base32.NoPadding)
	fields := bytes.NewBuffer(must(encoding.DecodeString(text)))
	found := node{address: address}
	found.cluster = decode[[16]byte](fields)
	found.key = decode[[32]byte](fields)

	// Skip the election and the new member's duty, serial number, name and address.
	fields.Next(1 + 1 + 4)
	fields.Next(int(decode[uint8](fields)))
	decode[endpoint](fields)
	for seeds := decode[uint8](fields); seeds > 0; seeds-- {
		found.id = decode[uint64](fields)
		if decode[endpoint](fields) == (endpoint{address.Addr().As16(), address.Port()}) {
			return found
		}
	}
	panic("the token names no member at " + address.String())
}

func main() {
	if len(os.Args) < 3 || scenarios[os.Args[1]] == nil {
		log.Fatal("usage: noisepeer SCENARIO NODE:PORT [LISTEN:PORT] <TOKEN")
	}
	token := string(must(io.ReadAll(os.Stdin)))
	scenarios[os.Args[1]](findNode(token, must(netip.ParseAddrPort(os.Args[2]))))
}
