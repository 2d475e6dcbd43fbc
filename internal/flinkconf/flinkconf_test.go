package flinkconf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/model/options"
)

// The files under testdata/configs are held to Flink's answers in package lint, which prints those answers.

// summary gives what was read as "version; key=value@line ...; problem@line ...".
func summary(file *File) string {
	var entries, findings []string
	for _, e := range file.Source.Entries {
		entries = append(entries, fmt.Sprintf("%s=%s@%d", e.Key, e.Value, e.Line))
	}
	for _, f := range file.Source.Findings {
		findings = append(findings, fmt.Sprintf("%s@%d", f.Problem, f.Origin.Line))
	}
	return file.Version.String() + "; " + strings.Join(entries, " ") + "; " + strings.Join(findings, " ")
}

const (
	deployment = "apiVersion: flink.apache.org/v1beta1\nkind: FlinkDeployment\nspec:\n"
	configMap  = "apiVersion: v1\nkind: ConfigMap\ndata:\n"
	pods       = "---\napiVersion: apps/v1\nkind: Deployment\nspec: {template: {spec: {containers: [{image: 'flink:2.2.0'}]}}}\n"
)

// The rows for flink-conf.yaml and config.yaml agree with GlobalConfiguration.loadConfiguration of Flink 1.20.1.
func TestFormats(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"flink-conf.yaml", "a: \"x\"\nc: d: e\n---\n: x\nf:  # c\ng: 1\rh: 2", `; a="x"@1 c=d: e@2 g=1@6 h=2@7; dropped-line@4 dropped-line@5`},
		{"FLINK-CONF.prod.yaml", "a：1\n${MORE}", "; ; dropped-line@1 placeholder@2"},
		{"config.yaml", "a.b: 1\na:\n  b: 2", "; a.b=1@1 a.b=2@3; "},
		{"config.yaml", "a: 010\nb: 0x10\nc: 0o10\nd: 1_000\ne: +3\nf: yes\ng: '+3'\nh: [1, x]\ni: {}", "; a=10@1 b=16@2 c=8@3 d=1_000@4 e=3@5 f=yes@6 g=+3@7 h=[1, x]@8; "},
		{"config.yaml", "x: &x\n  p: 1\ny:\n  <<: *x", "; x.p=1@2 y.<<.p=1@2; "},
		{"config.yaml", "a:\n  b: 1\na:\n  c: 1", "; a.b=1@2 a.c=1@4; rejected@3"},
		{"config.yaml", "a:\nb: 1", "; b=1@2; rejected@1"},
		{"config.yaml", "a: 1\n---\nb: 2", "; a=1@1; rejected@3"},
		{"config.yaml", "a: {{ .Values.a }}", "; a={{ .Values.a }}@1; "},
		{"config.yaml", "# nothing", "; ; ignored@0"},
		{"prod.yml", "heartbeat:\n  timeout: '1'", "; heartbeat.timeout=1@2; "},
		{"settings.txt", "rest.port: 1\nrest.port: 2\nb:3", "; rest.port=1@1 rest.port=2@2; dropped-line@3"},

		{"config.yaml", configMap + "  config.yaml: \"heartbeat:\\n  timeout: 1\\n\"", "; heartbeat.timeout=1@4; "},
		{"a.yaml", configMap + "  config.yaml: 'port: 1'\n---\n" + configMap + "  flink-conf.yaml: |\n    a: 1", "; a=1@10; "},
		{"a.yaml", configMap + "  flink-conf.yaml: 'a: 1'\n  config.yaml: 'a: 2'\n", "; a=1@4; "},
		{"a.yaml", configMap + "  flink-conf.yaml: 'a: 1'\n  config.yaml: 'a: 2'\n" + pods, "2.2; a=2@5; "},
		{"a.json", `{"apiVersion":"v1","kind":"List","items":[{"kind":"FlinkDeployment","spec":{"image":"flink:1.18","flinkConfiguration":{"a":"1"}}}]}`, "1.18; a=1@1; "},
		{"a.yaml", "x: &x {a: 1, b: 1}\n" + deployment + "  flinkVersion: v1_19\n  flinkConfiguration: {b: 2, <<: *x, c: {d: 3}}", "1.20; b=2@6 c.d=3@6 a=1@1; not-modelled@5"},
		{"a.yaml", deployment + "  image: my-flink-job:1.18\n  job: {parallelism: 4}\n  taskManager: {resource: {memory: 2Gi}}", "; parallelism.default=4@5 " + processSize + "=2G@6; "},
		{"a.yaml", deployment + "  image: job:3-flink1.18\n---\n" + deployment, "1.18; ; ignored@6"},

		{"c.yml", "x-env: &env\n  FLINK_PROPERTIES: |\n    a: 1\nservices:\n  client: {command: 'wait-for jobmanager'}\n  app:\n    command: [standalone-job, --job-classname, X]\n    environment: {<<: *env}", "; a=1@3; "},
		{"c.yml", "services:\n  flink-job-manager:\n    image: flink:${V}\n    environment: [\"FLINK_PROPERTIES=a: 1\\nb: 2\"]", "; a=1@4 b=2@4; not-modelled@3"},
		{"c.yml", "services:\n  jm: {command: jobmanager, environment: {FLINK_PROPERTIES: 'a: 1'}}\n  tm: {command: taskmanager, environment: {FLINK_PROPERTIES: \"a: 2\\ntaskmanager.numberOfTaskSlots: 4\"}}", "; a=1@2 taskmanager.numberOfTaskSlots=4@3; "},
		{"c.yml", "services:\n  jobmanager:\n    image: flink:1.20\n    environment:\n      FLINK_PROPERTIES: |\n        rest.port:1\n        heartbeat.timeout: 2 # c\n        # rest.port: 3", "1.20; rest.port=1@6 heartbeat.timeout=2@7; ignored@7"},
		{"c.yml", "services:\n  jobmanager:\n    image: flink:1.18\n    environment:\n      FLINK_PROPERTIES: |\n        rest.port:1\n        heartbeat.timeout: 2 # c", "1.18; heartbeat.timeout=2@7; dropped-line@6"},
		{"c.yml", "services:\n  jobmanager:\n    environment:\n      FLINK_PROPERTIES: >\n        a: 1\n        rest.port: 2", "; a=1 rest.port: 2@4; dropped-line@4"},
		{"c.yml", "services:\n  jm: {command: 'standalone-job -Drest.port=1 -D heartbeat.timeout=\"2 s\" -Dmine=3 --x-Drest.port=4'}\n  tm: {command: taskmanager, environment: [TASK_MANAGER_NUMBER_OF_TASK_SLOTS=8]}", "; rest.port=1@2 heartbeat.timeout=2 s@2 taskmanager.numberOfTaskSlots=8@3; "},
		{"c.yml", "services:\n  jm: {command: [jobmanager, -D, rest.port=1, '-Dheartbeat.timeout=2 s']}", "; rest.port=1@2 heartbeat.timeout=2 s@2; "},
		{"a.yaml", "apiVersion: apps/v1\nkind: StatefulSet\nspec: {template: {spec: {containers: [\n{name: main, image: 'flink:2.2', args: [standalone-job, -Drest.port=2], env: [{name: FLINK_PROPERTIES, value: 'a: 1'}]},\n{name: taskmanager, env: [{name: TASK_MANAGER_NUMBER_OF_TASK_SLOTS, value: '3'}]}]}}}", "2.2; a=1@4 rest.port=2@4 taskmanager.numberOfTaskSlots=3@5; "},
		{"a.yaml", deployment + "  taskManager: {resource: {memory: 1.5Gi}}", "; " + processSize + "=1610612736@4; "},

		{"a.sql", "// it's off\nSET a=hdfs://b/c;", "; a=hdfs://b/c@2; "},
		{"a.sql", "USE x\nSET 'rest.port' = '1';\n# note\nSET rest.port=1;\nUPDATE t\nSET t.a = 1;", "; ; rejected@1 rejected@3"},
		{"a.sql", "SET 'a' = 'it''s; -- x';\n/* ; */ set b = /* c */ 2 -- d\n;SET c='3 s'; SET;", "; a=it's; -- x@1 b=2@2 c=3 s@3; "},
		{"a.sql", "SET a=1; SET b=1; RESET 'a'; SET c=1;\nRESET c; SET c=2;", "; b=1@1 c=2@2; "},
		{"a.sql", "SET a=1; RESET; SET b=1", "; b=1@1; "},
		{"a.sql", "ALTER TABLE t\nSET ('a' = '1'); EXECUTE STATEMENT\nSET BEGIN SELECT `;SET b=1;`; END; SETTLE x=1;", "; ; ignored@0"},
		{"a.sql", "SET a = 30 s;\nSET 'b' = 1;\nSET 'c' = '1'\nSET 'd' = '1';", "; ; rejected@1 rejected@2 rejected@3"},
		{"init", "set rest.port=1;", "; rest.port=1@1; "},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			file, err := parse(c.name, strings.ReplaceAll(c.text, "\n", ending))
			if err != nil {
				t.Errorf("%q: %v", c.text, err)
			} else if got := summary(file); got != c.want {
				t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
			}
		}
	}
}

func TestByteOrderMarks(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"flink-conf.yaml", "\ufeffa: 1\nb: 2", "; a=1@1 b=2@2; dropped-line@1"},
		{"flink-conf.yaml", "\ufeff# licence\nb: 2", "; b=2@2; "},
		{"flink-conf.yaml", "\xff\xfea\x00:\x00 \x001\x00", "; a=1@1; dropped-line@0"},
		{"config.yaml", "\ufeffa: 1", "; a=1@1; "},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if file, err := Read(path); err != nil || summary(file) != c.want {
			t.Errorf("%q: %+v, %v; want %s", c.text, file, err, c.want)
		}
	}
}

func TestSinksOfAScript(t *testing.T) {
	table := func(name, with string) string {
		return "CREATE TABLE " + name + " (a INT COMMENT 'it''s') WITH (" + with + ");\n"
	}
	const once, timeout = "'connector'='kafka', 'sink.delivery-guarantee' = 'exactly-once'", ", '" + TimeoutOption + "'="
	for text, want := range map[string]string{
		table("a", once): "a 1h0m0s 1; ",
		table("a", once) + table("IF NOT EXISTS `b`", once+timeout+"'60000'") + table("c", once): "b 1m0s 2; ",
		table("a", "'connector'='upsert-kafka', 'sink.semantic'='EXACTLY-ONCE'"):                 "a 1h0m0s 1; ",
		table("a", "'connector'='starrocks', 'sink.semantic'='exactly-once'"):                    "; ignored@0",
		table("a", "'connector'='kafka'"+timeout+"'1'"):                                          "; ignored@0",
		table("a", once+timeout+"'15min'"):                                                       "; rejected@1",
		table("a", once+timeout+"'${T}'"):                                                        "; placeholder@1",
	} {
		file, err := parse("a.sql", text)
		if err != nil {
			t.Fatal(err)
		}
		got := strings.TrimPrefix(summary(file), "; ")
		if sink := file.Sink; sink != nil {
			got = fmt.Sprint(sink.Table, " ", sink.TransactionTimeout, sink.Origin.Line, got)
		}
		if got != want {
			t.Errorf("%s got %q, want %q", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb, merges := "a0: &a0 {}\n", "a0: &a0 {}\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d {x: *a%d, y: *a%[2]d}\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"config.yaml", bomb, "aliases expand too far"},
		{"c.yml", merges + "services: *a40", "aliases expand too far"},
		{"config.yaml", "a: &a {b: *a}", "nested deeper"},
		{"flink-conf.yaml", strings.Repeat("a: 1\n", maxSettings+1), "more than the limit"},
		{"config.yaml", "a:\n\tb: 1", "line 2 is indented with a tab"},
		{"config.yaml", "a:\u00a01\nb: 1", "line 1 has a no-break space"},
		{"config.yaml", "a:1", "not a map of settings"},
		{"a.yaml", configMap + "  config.yaml: |\n    heartbeat: 1\n    b: c: d", "line 6: not valid YAML"},
		{"a.yaml", deployment + "  {{- if .Values.x }}\n  a: 1", "line 4: the placeholder {{ ... }}"},
		{"config.yaml", "a: b{{c\nd: {{ .Values.d }}/e", "line 2: the placeholder"},
		{"a.yaml", "apiVersion: v1\nkind: Service", "holds no FlinkDeployment"},
		{"c.yml", "services:\n  db: {image: postgres}", "no service whose command"},
		{"c.yml", "services:\n  jobmanager: {env_file: .env}", "gives no FLINK_PROPERTIES"},
		{"notes.md", "Dear reader: hello", "holds no Flink setting"},
		{"config.yaml", "a\x00:\x00", "UTF-16"},
	} {
		if _, err := parse(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: %v, want %q", c.text, err, c.want)
		}
	}
}

func TestANoBreakSpaceIsNamedOnItsLine(t *testing.T) {
	for name, text := range map[string]string{
		"config.yaml": "heartbeat:\n  timeout:\u00a01 s\nrest.port: 1", "flink-conf.yaml": "rest.port: 1\nheartbeat.timeout:\u00a01 s",
	} {
		file, err := parse(name, text)
		if err != nil {
			t.Fatal(err)
		}
		if found := file.Source.Findings; len(found) != 1 || found[0].Origin.Line != 2 || !strings.Contains(found[0].Message, "no-break space") {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestMessagesRepeatNoCredential(t *testing.T) {
	for name, text := range map[string]string{
		"flink-conf.yaml":   "s3.secret-key:hunter2\ns3.secret-key=hunter2\nhunter2==\nhunter2:\n${X:-hunter2}",
		"config.yaml":       "s3.secret-key: *hunter2",
		"c/config.yaml":     "s3.secret-key: {{hunter2",
		"d/config.yaml":     "s3.secret-key: a{{hunter2\nb: {{ .Values.b }}/c",
		"e/config.yaml":     "s3.secret-key: {{hunter2}}x",
		"f/config.yaml":     "db.pw: {hunter2}",
		"b/config.yaml":     "s3.secret-key=hunter2: \ns3.secret-key=hunter2: 1",
		"a.sql":             "SET 's3.secret-key' = hunter2; SET hunter2",
		"docker-compose.ym": "services:\n  jobmanager:\n    environment: ['FLINK_PROPERTIES=s3.secret-key:hunter2']",
	} {
		file, err := parse(name, text)
		said := fmt.Sprint(err)
		if err == nil {
			said = fmt.Sprintf("%#v", file.Source.Findings)
		}
		if strings.Contains(said, "hunter2") || (err == nil && len(file.Source.Findings) == 0) {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/configs/*/*.[sy]*")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(filepath.Base(path), string(text))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		file, err := parse(name, text)
		if err != nil {
			return
		}
		if config, _ := options.Resolve(options.DefaultVersion, file.Source); file.Format == "" || len(config.Effective) == 0 {
			t.Errorf("read as nothing: %+v", file)
		}
	})
}
