// SPDX-License-Identifier: GPL-2.0

// Polld answers a selftest's polls inside a guest, where starting ibcmctl and gojq for each would take most
// of the time. It runs ibcmctl's own commands. A connection to it sends the number of arguments, the arguments
// and a jq filter, each ended by a NUL. It gets a line with the exit status, and then what
// "ibcmctl ARG... --json | gojq -cr FILTER" would print, or the error.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"ibcm/ctl/internal/cli"
)

func filter(out io.Writer, program string, text io.Reader) error {
	var input any
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	if err := decoder.Decode(&input); err != nil {
		return err
	}
	query, err := gojq.Parse(program)
	if err != nil {
		return err
	}
	results := query.Run(input)
	for value, more := results.Next(); more; value, more = results.Next() {
		switch value := value.(type) {
		case error:
			return value
		case string:
			fmt.Fprintln(out, value)
		default:
			text, _ := gojq.Marshal(value)
			fmt.Fprintf(out, "%s\n", text)
		}
	}
	return nil
}

func answer(conn net.Conn) {
	defer conn.Close()
	request := bufio.NewReader(conn)
	next := func() string {
		word, _ := request.ReadString(0)
		return strings.TrimSuffix(word, "\x00")
	}
	var args []string
	for count, _ := strconv.Atoi(next()); count > 0; count-- {
		args = append(args, next())
	}
	program := next()

	var stdout, stderr, result bytes.Buffer
	if status := cli.Run(context.Background(), cli.ThisEnv(nil, &stdout, &stderr),
		append(args, "--json")); status != 0 {
		fmt.Fprintf(conn, "%d\n%s", status, &stderr)
	} else if err := filter(&result, program, &stdout); err != nil {
		fmt.Fprintf(conn, "5\n%v\n", err)
	} else {
		fmt.Fprintf(conn, "0\n%s", &result)
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go answer(conn)
	}
}
