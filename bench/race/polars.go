package race

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/lanewise/lanewise/bench/python"
	"github.com/lanewise/lanewise/bench/queries"
)

//go:embed polars_peer.py
var polarsPeer string

// Polars is a Python process that holds a track's table. It times itself.
type Polars struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

type polarsRequest struct {
	Query string
	Runs  int // 0 asks for the answer
}

type polarsReply struct {
	Cells   Answer
	Elapsed time.Duration
}

// OpenPolars loads a track.
func OpenPolars(t Track, threads int) (*Polars, error) {
	p := &Polars{process: exec.Command(python.Interpreter(), "-c", polarsPeer)}
	p.process.Env = append(os.Environ(), fmt.Sprint("POLARS_MAX_THREADS=", threads))
	p.process.Stderr = os.Stderr
	replies, err := p.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.replies = json.NewDecoder(replies)
	if p.requests, err = p.process.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.process.Start(); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(p.requests).Encode(t); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close ends the process.
func (p *Polars) Close() error { return errors.Join(p.requests.Close(), p.process.Wait()) }

func (p *Polars) ask(request polarsRequest) (reply polarsReply, err error) {
	if err = json.NewEncoder(p.requests).Encode(request); err == nil {
		err = p.replies.Decode(&reply)
	}
	return reply, err
}

// Enter returns a query's contestant.
func (p *Polars) Enter(q queries.Query) Contestant {
	return Contestant{
		Name: "polars",
		Answer: func() (Answer, error) {
			reply, err := p.ask(polarsRequest{Query: q.Name})
			return reply.Cells, err
		},
		Time: func(runs int) (time.Duration, error) {
			reply, err := p.ask(polarsRequest{q.Name, runs})
			return reply.Elapsed, err
		},
	}
}
