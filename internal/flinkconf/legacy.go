package flinkconf

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

func (r *reader) readLegacy(b block) {
	r.Format, r.Source.UnreadBy = legacyName, model.Flink22
	r.readLines(b)
}

// readLines is GlobalConfiguration's legacy parser, which is not YAML: it cuts a line at its first #, splits it at the
// first colon and space, and drops what it cannot split. Indentation means nothing, and quotes are part of the value.
func (r *reader) readLines(b block) {
	n := 0
	for line := range strings.Lines(b.text) {
		n++
		line, _, _ = strings.Cut(line, "#")
		line = trim(line)
		key, value, _ := strings.Cut(line, ": ")
		switch key, value = trim(key), trim(value); {
		case key != "" && value != "":
			r.add(key, value, b.line(n))
			r.reportJoined(value, b.line(n))
		case line != "" && line != "---" && !r.full():
			r.reportDropped(line, b.line(n))
		}
	}
}

// reportJoined finds a setting inside another's value, as when YAML has folded several lines into one.
func (r *reader) reportJoined(value string, line int) {
	for word := range strings.FieldsSeq(value) {
		if key, ok := strings.CutSuffix(word, ":"); ok && strings.Contains(key, ".") && options.Exists(key) {
			key = options.ShownKey(key)
			r.report(options.DroppedLine, line, key, key+" is taken by Flink for part of the value before it",
				"give each setting a line of its own; in YAML, start the text with | and not >")
			return
		}
	}
}

// reportByteOrderMark tells what the legacy parser makes of a mark, which it does not know. The settings are kept as
// they were meant.
func (f *File) reportByteOrderMark(saved []byte) {
	const kept = "; it is read here as it was meant"
	switch entries := f.Source.Entries; {
	case bytes.HasPrefix(saved, []byte("\xff\xfe")), bytes.HasPrefix(saved, []byte("\xfe\xff")):
		f.report(options.DroppedLine, 0, "", "Flink reads no setting from a file in UTF-16"+kept, "save it as UTF-8 without a byte order mark")
	case bytes.HasPrefix(saved, []byte("\ufeff")) && len(entries) > 0 && entries[0].Line == 1:
		key := knownKeyAt(entries[0].Key)
		f.report(options.DroppedLine, 1, key, cmp.Or(key, "the first setting")+" is lost, as Flink takes the file's byte order mark for part of the key"+kept,
			"save the file as UTF-8 without the mark")
	}
}

// trim is Java's String.trim.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

// noBreak is a colon as a web page may have it, which looks like the end of a key and is none.
const noBreak = ":\u00a0"

func (r *reader) reportDropped(line string, number int) {
	key := knownKeyAt(line)
	if name := options.PlaceholderIn(line); name != "" && key == "" {
		r.report(options.Placeholder, number, "", "this line is the placeholder "+name+", which may stand for any settings",
			"fill it in first")
		return
	}
	subject := cmp.Or(key, "this line")
	if strings.Contains(line, noBreak) {
		r.report(options.DroppedLine, number, key, subject+" sets nothing in Flink, as its colon has a no-break space after it", "use a plain space")
		return
	}
	if strings.HasSuffix(line, ":") && !strings.ContainsAny(line[:len(line)-1], ":=") {
		r.report(options.DroppedLine, number, key, subject+" is dropped by Flink, as no value follows the colon",
			"write each whole key and its value on one line, since this format has no nesting")
		return
	}
	r.report(options.DroppedLine, number, key, subject+" is dropped by Flink, as it has no colon with a space after it",
		"write "+cmp.Or(key, "KEY")+": VALUE")
}

// knownKeyAt returns the Flink key with which text starts, or "". Any other word may be part of a credential.
func knownKeyAt(text string) string {
	end := strings.IndexFunc(text+" ", func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`:='"`, r) })
	if key := text[:end]; options.Exists(key) {
		return options.ShownKey(key)
	}
	return ""
}
