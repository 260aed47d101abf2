// Package manual_test checks that what the manual points to is there: pages, headings, files, tests and make targets.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var checkout = os.DirFS("../..")

// files returns the text of each file whose name ends so.
func files(t *testing.T, suffix string) map[string]string {
	texts := map[string]string{}
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() && (name == ".git" || name == "dist") {
			return fs.SkipDir
		}
		if !entry.IsDir() && strings.HasSuffix(name, suffix) {
			text, err := fs.ReadFile(checkout, name)
			texts[name] = string(text)
			return err
		}
		return nil
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d files that end in %s: %v", len(texts), suffix, err)
	}
	return texts
}

// all returns what a pattern's one group matches in a text.
func all(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func links(text string) []string { return all(`\]\(([^):\s]+)\)`, text) }

var notInAnchors = regexp.MustCompile(`[^\pL\pN_ -]`)

func anchors(text string) (found []string) {
	for _, heading := range all(`(?m)^#+ (.*)`, text) {
		found = append(found, strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return found
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for name, text := range pages {
		for _, link := range links(text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(checkout, target); err != nil || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which is not there", name, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := files(t, ".md")
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !slices.Contains(links(pages["README.md"]), name) {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}

func TestWhatIsNamedExists(t *testing.T) {
	var tests []string
	for _, text := range files(t, "_test.go") {
		tests = append(tests, all(`(?m)^func (\w+)`, text)...)
	}
	targets := all(`(?m)^([\w-]+):`, files(t, "Makefile")["Makefile"])
	for name, text := range files(t, ".md") {
		expect := func(pattern string, exists func(string) bool) {
			for _, named := range slices.DeleteFunc(all(pattern, text), exists) {
				t.Errorf("%s names %s, which is not there", name, named)
			}
		}
		expect(`\b((?:Test|Benchmark|Fuzz)[A-Z]\w+)`, func(test string) bool { return slices.Contains(tests, test) })
		expect("(?m)(?:^|`)make ([a-z-]+)", func(target string) bool { return slices.Contains(targets, target) })
		expect("`((?:catalog|cmd|engine|examples|procs|scripts|tests|wire)/[\\w/.-]*\\w)`", func(file string) bool {
			_, err := fs.Stat(checkout, file)
			return err == nil
		})
	}
}

func TestEveryGoCommandHasTheBuildTag(t *testing.T) {
	for name, text := range files(t, ".md") {
		for _, command := range all("\\b(go (?:build|install|run|test) [^`\n]*)", text) {
			if !strings.Contains(command, "-tags gms_pure_go") {
				t.Errorf("%s has %q, without the tag", name, command)
			}
		}
	}
}
