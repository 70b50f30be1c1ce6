package workflow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
)

var errNotWfFormat = errors.New("not WfFormat")

// wfDocument is the part of WfFormat 1.5 that a plan needs.
type wfDocument struct {
	Name          string
	SchemaVersion json.RawMessage
	Workflow      *struct {
		Specification *struct {
			Tasks []wfTask
			Files []wfFile
		}
		Execution struct{ Tasks []wfRun }
	}
}

type wfTask struct {
	ID, Name                         string
	Parents, InputFiles, OutputFiles []string
}

type wfFile struct {
	ID          string
	SizeInBytes float64
}

type wfRun struct {
	ID               string
	RuntimeInSeconds *float64
	CoreCount        float64
	Command          struct {
		Program   string
		Arguments []string
	}
}

func parseWfFormat(data []byte) (*Workflow, error) {
	var doc wfDocument
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, explainJSON(data, err)
	}
	if doc.Workflow == nil && doc.SchemaVersion == nil {
		return nil, errNotWfFormat
	}
	if doc.Workflow == nil || doc.Workflow.Specification == nil {
		return nil, errors.New("the file has no workflow.specification; convert it to WfFormat 1.5, since earlier versions are not read")
	}
	spec := doc.Workflow.Specification
	if len(spec.Tasks) > MaxTasks {
		return nil, errTooManyTasks
	}
	runs := make(map[string]wfRun)
	for _, run := range doc.Workflow.Execution.Tasks {
		if _, repeated := runs[run.ID]; repeated {
			return nil, fmt.Errorf("task %.255q is repeated in workflow.execution.tasks; give each task its own id", run.ID)
		}
		runs[run.ID] = run
	}
	files, err := indexFiles(spec.Files, spec.Tasks)
	if err != nil {
		return nil, err
	}

	lines := elementLines(data, "workflow", "specification", "tasks")
	if len(lines) != len(spec.Tasks) {
		return nil, errors.New("workflow.specification.tasks is given more than once")
	}
	drafts := make([]draft, len(spec.Tasks))
	edges := 0
	for i, task := range spec.Tasks {
		if edges += len(task.Parents); edges > MaxEdges {
			return nil, errTooManyEdges
		}
		run := runs[task.id()]
		if run.RuntimeInSeconds == nil {
			return nil, fmt.Errorf("line %d: task %.255q has no runtimeInSeconds in workflow.execution.tasks; add an entry with its id", lines[i], task.id())
		}
		drafts[i].Task = Task{
			Name:    task.id(),
			Command: commandLine(run.Command.Program, run.Command.Arguments),
			Runtime: *run.RuntimeInSeconds,
			VCPUs:   int(math.Ceil(cmp.Or(run.CoreCount, 1))),
			Backup:  true,
			Line:    lines[i],
		}
		sizes := files.inputSizes(task)
		for _, parent := range task.Parents {
			drafts[i].parents = append(drafts[i].parents, namedEdge{parent, int64(min(sizes[parent], MaxEdgeBytes+1)), lines[i]})
		}
	}
	return link(doc.Name, drafts)
}

func (t wfTask) id() string { return cmp.Or(t.ID, t.Name) }

// fileIndex finds what passes along an edge: the files that the parent writes
// and the child reads.
type fileIndex struct {
	sizes   map[string]float64
	writers map[string]map[string]bool
}

func indexFiles(files []wfFile, tasks []wfTask) (fileIndex, error) {
	index := fileIndex{sizes: map[string]float64{}, writers: map[string]map[string]bool{}}
	for _, file := range files {
		if file.SizeInBytes < 0 {
			return index, fmt.Errorf("file %.255q has a negative sizeInBytes", file.ID)
		}
		index.sizes[file.ID] = file.SizeInBytes
	}
	for _, task := range tasks {
		for _, file := range task.OutputFiles {
			if index.writers[file] == nil {
				index.writers[file] = map[string]bool{}
			}
			index.writers[file][task.id()] = true
		}
	}
	return index, nil
}

// inputSizes returns the bytes that the task takes from each parent.
func (index fileIndex) inputSizes(task wfTask) map[string]float64 {
	sizes := map[string]float64{}
	parents := setOf(task.Parents)
	for file := range setOf(task.InputFiles) {
		// Either set can be huge, as when every task writes one log file.
		few, many := index.writers[file], parents
		if len(few) > len(many) {
			few, many = many, few
		}
		for parent := range few {
			if many[parent] {
				sizes[parent] += index.sizes[file]
			}
		}
	}
	return sizes
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Makeflow records redirections among the arguments, so those stay unquoted.
var bareArgument = regexp.MustCompile(`^([\w@%+=:,./-]+|<|[12]?>>?)$`)

// commandLine leaves the program as it is: Nextflow records a whole script there.
func commandLine(program string, arguments []string) string {
	if program == "" {
		return ""
	}
	words := []string{program}
	for _, word := range arguments {
		if !bareArgument.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func explainJSON(data []byte, err error) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: the file is not valid JSON: %w", lineAt(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: WfFormat does not allow a JSON %s in %s", lineAt(wrong.Offset), wrong.Value, cmp.Or(wrong.Field, "place of the document"))
	}
	return err
}

// elementLines returns the line on which each element starts, for the array that
// a path of keys leads to. data must be valid JSON.
func elementLines(data []byte, path ...string) []int {
	dec := json.NewDecoder(bytes.NewReader(data))
	var value json.RawMessage
	for _, want := range path {
		if open, _ := dec.Token(); open != json.Delim('{') {
			return nil
		}
		for {
			token, _ := dec.Token()
			if key, _ := token.(string); strings.EqualFold(key, want) {
				break
			}
			if token == json.Delim('}') || dec.Decode(&value) != nil {
				return nil
			}
		}
	}
	if open, _ := dec.Token(); open != json.Delim('[') {
		return nil
	}
	var lines []int
	line, counted := 1, 0
	for dec.More() && dec.Decode(&value) == nil {
		start := int(dec.InputOffset()) - len(value)
		line += bytes.Count(data[counted:start], []byte("\n"))
		lines, counted = append(lines, line), start
	}
	return lines
}
