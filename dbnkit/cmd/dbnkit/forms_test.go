package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dbnkit/dbn/dbnkit"
)

const clean = `t,alarm,heat
2024-01-12,off,19.5
2024-01-13,on,
2024-01-14,,25.25
2024-01-15,on,23
`

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// dated writes the days of the clean file in a format.
func dated(format string) string {
	text := clean
	for day := 12; day <= 15; day++ {
		text = replace(text, fmt.Sprint("2024-01-", day), fmt.Sprintf(format, day))
	}
	return text
}

func missingAs(spelling string) string {
	return replace(clean, ",,", ","+spelling+",", "on,\n", "on,"+spelling+"\n")
}

// everyWay filters a file through ReadCSV, the command, standard input and the stream, and returns what all agree on.
func (d desk) everyWay(model, text string) string {
	d.Helper()
	d.write("data", text)
	want := d.csv(dbnkit.Filter(d.model(model), dbnkit.Must(dbnkit.ReadCSV("data"))))
	d.same("a file", d.run("filter "+model+" data"), want)
	d.same("standard input", d.pipe(text, "filter "+model+" -"), want)
	d.same("the stream", d.pipe(text, "filter --stream "+model), want)
	return want
}

// numbers drops the columns before the probabilities of the last node, which has two states.
func (d desk) numbers(result string) string {
	df := parse(result)
	return fmt.Sprint(df.Col(df.Names()[df.Ncol()-2]).Float())
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	forms := map[string]string{
		"semicolons":         replace(clean, ",", ";"),
		"tabs":               replace(clean, ",", "\t"),
		"decimal commas":     replace(clean, ",", ";", ".", ","),
		"quoted decimals":    replace(clean, "19.5", `"19,5"`, "25.25", `"25,25"`),
		"BOM":                "\ufeff" + clean,
		"UTF-16":             utf16(replace(clean, ",", "\t", "\n", "\r\n"), unicode.LittleEndian),
		"UTF-16, big-endian": utf16(clean, unicode.BigEndian),
		"CRLF":               replace(clean, "\n", "\r\n"),
		"no last break":      strings.TrimSpace(clean),
		"title":              "Pump 4, January\n\n" + clean,
		"padded title":       "Pump 4,,\n,,\n" + clean,
		"empty rows":         replace(clean, "19.5\n", "19.5\n\n,,\n") + ",,\n\n",
		"stray spaces":       replace(clean, ",", " , ", "\n", " \n"),
		"letter case":        replace(clean, "alarm", "ALARM", "heat", "Heat", "off", "Off", "on", "ON"),
		"gzip":               gzipped(clean),
		"all at once":        gzipped(utf16("Pump 4\r\n"+replace(clean, ",", "; ", ".", ",", "\n", "\r\n", "on", "On"), unicode.LittleEndian)),
	}
	for _, spelling := range []string{"NA", "NaN", "N/A", "n/a", "#N/A", "null", "NULL", "None", "-", "?"} {
		forms["missing as "+spelling] = missingAs(spelling)
	}
	for _, format := range []string{"%d/01/2024", "1/%d/2024", "%d.01.2024", "2024/01/%d", "202401%d", "%d-Jan-2024", `"Jan %d, 2024"`, "2024年1月%d日",
		"2024-01-%d 08:00:00", "2024-01-%dT08:00:00Z", "1/%d/2024 8:00 AM"} {
		forms["dates as "+format] = dated(format)
	}
	d := newDesk(t)
	want := d.numbers(d.everyWay("pump.json", clean))
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			d := desk{t}
			d.same(name, d.numbers(d.everyWay("pump.json", text)), want)
			d.same("the score", d.pipe(text, "score pump.json -"), d.pipe(clean, "score pump.json -"))
		})
	}
}

func TestNamesAndLabels(t *testing.T) {
	d := newDesk(t)
	want := d.numbers(d.everyWay("pump.json", clean))
	for _, names := range [][]string{
		{"alarm", "警报", "heat", "温度", "pump", "水泵", "off", "关", "on", "开"},
		{"off", "None", "on", "NA"},   // declared, so not missing
		{"off", "007", "on", "7"},     // text, so not one number
		{"off", "open", "on", "Open"}, // an exact match wins
		{"heat", "T"},                 // never the time
	} {
		d.write("m.json", replace(d.read("pump.json"), append([]string{"format", "format"}, names...)...))
		d.same(fmt.Sprint(names), d.numbers(d.everyWay("m.json", replace(clean, names...))), want)
	}
}

func TestIdsStayTextAndMayInterleave(t *testing.T) {
	d := newDesk(t)
	alone := strings.Split(d.run("filter umbrella.json days.csv"), "\n")
	got := strings.Split(d.everyWay("umbrella.json", "sequence,umbrella\n007,yes\n7,yes\n007,yes\n"), "\n")
	d.same("the rows", fmt.Sprint(got[1:4]), fmt.Sprint([]string{"007," + alone[1], "7," + alone[1], "007," + alone[2]}))
}

func TestLabelsThatLookLikeFormulas(t *testing.T) {
	d := newDesk(t)
	d.write("m.json", replace(d.read("umbrella.json"), "yes", "=1+1", `"no"`, `"-1"`))
	written := d.run("simulate m.json --steps 30 --nodes umbrella")
	d.says(written, ",'=1+1\n", ",-1\n")
	d.same("read back", d.everyWay("m.json", written)[len("t,rain==1+1,rain=-1"):],
		d.everyWay("umbrella.json", replace(written, "'=1+1", "yes", "-1", "no"))[len("t,rain=yes,rain=no"):])
}

func TestDoubtsNameTheOptionThatSettlesThem(t *testing.T) {
	d := newDesk(t)
	d.write("cased.json", replace(d.read("umbrella.json"), "yes", "open", `"no"`, `"Open"`))
	for _, c := range []struct{ model, text, cause, flag, option, plain string }{
		{"umbrella.json", "t,umbrella\n01/02/2024,yes\n02/02/2024,no\n", "day or the month", "--dates day-first", "Dates", "umbrella\nyes\nno\n"},
		{"umbrella.json", "umbrella\nyes\n\nno\n", "blank", "--empty-rows missing", "EmptyRows", "umbrella\nyes\nNA\nno\n"},
		{"cased.json", "umbrella\nOPEN\n", "letter case", "--alias umbrella:OPEN=open", "Alias", "umbrella\nopen\n"},
		{"umbrella.json", "carried\nyes\n", "no column", "--column umbrella=carried", "Column", "umbrella\nyes\n"},
		{"umbrella.json", "t,umbrella\n1,yes\n2,no\n4,yes\n", "uneven", "--gaps ignore", "Gaps", "umbrella\nyes\nno\nyes\n"},
		{"pump.json", "alarm\theat\non\t21,500\n", "21,500", "--decimal ,", "Decimal", "alarm,heat\non,21.5\n"},
	} {
		d.write("data", c.text)
		obs, _ := dbnkit.ReadCSV("data")
		_, err := dbnkit.Filter(d.model(c.model), obs)
		d.says(fmt.Sprint(err), c.cause, c.option)
		d.refuses("filter "+c.model+" data", c.cause, strings.Fields(c.flag)[0])
		d.same(c.flag, d.numbers(d.run("filter "+c.model+" data "+c.flag)), d.numbers(d.everyWay(c.model, c.plain)))
	}
}

func TestGapsBecomeUnobservedSteps(t *testing.T) {
	d := newDesk(t)
	spelledOut := strings.Split(d.pipe("t,umbrella\n1,yes\n2,no\n3,\n4,yes\n", "filter umbrella.json -"), "\n")
	for _, line := range []string{"filter umbrella.json - --gaps fill", "filter umbrella.json --stream --gaps fill"} {
		d.same(line, d.pipe("t,umbrella\n1,yes\n2,no\n4,yes\n", line), strings.Join(spelledOut[:3], "\n")+"\n"+spelledOut[4]+"\n")
	}
}
