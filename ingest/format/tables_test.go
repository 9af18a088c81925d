package format

import (
	"fmt"
	"strings"
	"testing"

	"kith.example/kith.git/internal/name"
)

var nameExamples = []example{
	{title: "spaces", text: "0 A.example\n1 odd name\n", want: "0=a.example 1=odd name"},
	{title: "Common Crawl's domains", text: "0\texample.a\t3\n", want: "0=a.example", options: Options{Names: name.Rules{Reversed: true}}},
	{title: "header", text: "hostname,id\na.example,7\n", want: "7=a.example"},
	{title: "names first", text: "a.example\t0\nb.example\t1\n", want: "0=a.example 1=b.example"},
	{title: "no ids", text: "http://a.example/x\nhttp://a.example/y\n", want: "0=http://a.example/x 1=http://a.example/y"},
	{title: "a title and no ids", text: "May crawl\t\n\t\na.example\t\nb.example\t\n", want: "0=a.example 1=b.example"},
	{title: "ids as decimals", text: "0.0,a\n1.0,b\n2.0,c\n3.0,d\n", want: "!written as decimals"},
	{title: "short line", text: "0 a\n1\n", want: "!f:2: 1 column"},
}

func TestNames(t *testing.T) { checkExamples(t, "names", nameExamples) }

func TestNodes(t *testing.T) {
	checkExamples(t, "nodes", []example{
		{title: "one column", text: "node\nNew York\nA.example\n", want: "New York a.example"},
		{title: "a title", text: "Seeds of May\n\na.example\n", want: "a.example"},
		{title: "a wider table", text: "1 spam\n2 ham\n", want: "1 2"},
	})
}

var listExamples = []example{
	{title: "domains", text: "domain\n# c\n*.A.example\n.gov.uk # why, and how\nuk\n", want: "a.example=x gov.uk=x uk=x"},
	{title: "hosts file", text: "127.0.0.1\tlocalhost\n::1 ip6-loopback\n0.0.0.0\ta.example b.example#c\n", want: "a.example=x b.example=x"},
	{title: "filter list", text: "[Adblock Plus]\n! c\n||a.example^\n", want: "a.example=x"},
	{title: "pattern", text: "a.example\nads*.example\n", want: "!f:2: \"ads*.example\" is a pattern"},
	{title: "ranked", text: "1,a.example\n2,b.example\n", want: "a.example=x b.example=x"},
	{title: "no wider than it says", text: "blog.a.example\n", want: "blog.a.example=x", options: Options{Names: name.Rules{Level: name.Domain}}},
}

func TestLists(t *testing.T) { checkExamples(t, "list", listExamples) }

func manyClasses() string {
	var text strings.Builder
	for i := range MaxClasses + 1 {
		fmt.Fprintf(&text, "%d c%d\n", i, i)
	}
	return text.String()
}

var labelPicks = Options{Columns: Picks{Node: "2", Class: "1", ForLabels: true}}

var labelExamples = []example{
	{title: "no label", text: "a,Spam\nb,undecided\nc,?\nd,-\ne,NA\nf,\n", want: "a=spam b=? c=? d=? e=? f=?"},
	{title: "header", text: "note\tlabel\thost\nx\tspam\thttp://A.example\n", want: "a.example=spam"},
	{title: "nulls of databases", text: "1,a\n2,NULL\n3,\\N\n4,NaN\n5,none\n", want: "1=a 2=? 3=? 4=? 5=none"},
	{title: "a comment in a class", text: "1,spam\n2,spam # sure\n", want: `!f:2: the class "spam # sure" ends in a comment`},
	{title: "an unknown header over two rows", text: "Rechner;Klasse\na.example;spam\nb.example;ham\n", want: "!--header or --no-header"},
	{title: "R's header over words", text: "V1 V2\n" + strings.Repeat("ann x\n", manyRows), want: "!--header or --no-header"},
	{title: "which column", text: "host,judge,result\n1,x,a\n2,y,b\n3,x,a\n4,y,a\n", want: "!f:1: no title says which"},
	{title: "classes that are terms", text: "alice user\nbob bot\n", want: "alice=user bob=bot"},
	{title: "UK2006", text: "a.example j1:N,j2:N 0.00000 normal\nb.example j1:S,j2:? 1.00000 spam", want: "a.example=normal b.example=spam"},
	{title: "UK2007", text: "4 nonspam 0.000000 j6:N,j9:N\n17 undecided - j1:U,j2:U\n", want: "17=? 4=nonspam"},
	{title: "not reversed", text: "www.a.example x\n", want: "www.a.example=x", options: Options{Names: name.Rules{Reversed: true}}},
	{title: "class last", text: "1 0 1 spam\n", want: "!--class-column"},
	{title: "class picked", text: "1 0 1 spam\n", want: "1=spam", options: Options{Columns: Picks{Class: "4"}}},
	{title: "short line", text: "1\tspam\n2\n", want: "!f:2: 1 column"},
	{title: "title", text: "Checked,\n1,spam\n", want: "!looks like a title"},
	{title: "title set apart", text: "Checked in May,\n,\nalice,spam\nbob,ham\n", want: "alice=spam bob=ham"},
	{title: "a full stop", text: "1,spam.\n2,.\n", want: "1=spam 2=?"},
	{title: "ids in thousands", text: "7\ta\n700\ta\n1,400\tb\n2,100\ta\n", want: "!written in thousands, like 1,400"},
	{title: "addresses", text: "10.100.200.101 a\n10.100.200.102 a\n10.100.200.103 a\n10.100.200.104 b\n", want: "10.100.200.101=a 10.100.200.102=a 10.100.200.103=a 10.100.200.104=b"},
	{title: "class first", text: "spam 1\nham 2\nham 3\nham 4\n", want: "!the class must follow the node"},
	{title: "picked by number", text: "spam 1\n", want: "1=spam", options: labelPicks},
	{title: "NUL", text: "1 a\n2 \x00\n", want: "!f:2: a NUL byte"},
	{title: "mapped", text: "1 NonSpam\n2 odd\n", want: "1=normal 2=?", options: Options{MapClass: []string{"nonspam=normal", "odd=?"}}},
	{title: "not listed", text: "1 NA\n2 XX\n", want: "!f:2: the class \"XX\" is not in --classes", options: Options{Classes: []string{"NA", "EU"}}},
	{title: "too many classes", text: manyClasses(), want: "!more than the limit of 1024 classes"},
}

func TestLabels(t *testing.T) { checkExamples(t, "labels", labelExamples) }

var priorExamples = []example{
	{title: "hard", text: "1 a\n2 ?\n", want: "1=a 2=?"},
	{title: "numbered classes", text: "1 0\n2 1\n", want: "1=0 2=1"},
	{title: "full", text: "node;p_a;p_b\n1;0,25;75%\n2;?\n", want: "1,a:0.25,b:0.75 2,a:NaN,b:NaN"},
	{title: "bare class titles", text: "id,ham,spam\n1,0,1\n", want: "1,ham:0,spam:1"},
	{title: "kith's output", text: "node\tlabel\tp_a\tp_b\tsource\n1\tb\t1e-07\t0.9999999\tgiven\n", want: "1=b,a:1e-07,b:0.9999999/given"},
	{title: "merged columns", text: "node p_a p_b p_c\n1 0.25 0.5 0.25\n", want: "1,a:0.5,b:0.5", options: Options{MapClass: []string{"c=a"}}},
	{title: "one probability", text: "1 0.9\n2 1\n3 ?\n", want: "1=spam:0.9 2=spam:1 3=?:0", options: Options{Positive: "spam"}},
	{title: "one titled probability", text: "host,p_spam\na,0.9\n", want: "a=spam:0.9"},
	{title: "of which class", text: "1 0.9\n", want: "!--positive"},
	{title: "class and probability", text: "1 a 0.9\n2 b 1\n", want: "1=a:0.9 2=b:1"},
	{title: "titled class and probability", text: "node,label,confidence\n1,0,0.9\n", want: "1=0:0.9"},
	{title: "the class first in a title", text: "node,label,spam_probability\n1,ham,0.25\n2,spam,1\n", want: "1=spam:0.25 2=spam:1"},
	{title: "spamicity", text: "node,label,spamicity\n1,ham,0.25\n", want: "1=spam:0.25", options: Options{Positive: "spam"}},
	{title: "no class in a title", text: "node,label,max_prob\n1,ham,0.75\n", want: "1=ham:0.75"},
	{title: "classes first in titles", text: "node,a_prob,b_prob\n1,0.25,0.75\n", want: "1,a:0.25,b:0.75"},
	{title: "a label and bare titles", text: "node,label,a,b\n1,b,0.25,0.75\n2,a,1,0\n", want: "1=b,a:0.25,b:0.75 2=a,a:1,b:0"},
	{title: "one class's score beside each label", text: "1 a .1\n2 a .2\n3 a .3\n4 a .4\n5 b .6\n6 b .7\n7 b .8\n8 b .9\n", want: "!give it the title p_b"},
	{title: "no header", text: "1 0.1 0.9\n", want: "!add a header"},
	{title: "a label without a column", text: "node label p_a p_b\n1 A 1 0\n2 c 1 0\n", want: `!f:3: the label "c" has no column`},
	{title: "top classes", text: "node,label,class_1,probability_1,class_2,probability_2,source\n1,b,b,0.5,c,0.3,predicted\n", want: "1=b:0.5/predicted"},
	{title: "the labels' picks", text: "1 spam\n", want: "1=spam", options: labelPicks},
	{title: "class first", text: "spam a.example\n", want: "!the class must follow the node"},
	{title: "remarks", text: "1,a,seen\n2,b,seen\n", want: "1=a 2=b"},
	{title: "one NaN", text: "1 0.5\n2 NaN\n", want: `!f:2: the probability "NaN"`, options: Options{Positive: "spam"}},
	{title: "above one", text: "node p_a p_b\n1 1.5 0\n", want: "!f:2: column \"p_a\": the probability 1.5"},
	{title: "NaN", text: "node p_a p_b\n1 NaN NaN\n", want: "!f:2:"},
	{title: "wrong sum", text: "node p_a p_b\n1 0.1 0.2\n", want: "!add up to 0.3"},
	{title: "short line", text: "node p_a p_b\n1 0.1\n", want: "!f:2: 2 columns where 3"},
}

func TestPriors(t *testing.T) { checkExamples(t, "priors", priorExamples) }

var featureExamples = []example{
	{title: "kinds", text: "node,n,tld,ok\na,1.5,uk,true\nb,NA,,FALSE\n", want: "a,n:1.5,tld=uk,ok:1 b,n:NaN,tld:NaN,ok:0"},
	{title: "answers and names", text: "hostid,host,class,x\n0,a.example,spam,2\n", want: "0,x:2"},
	{title: "kept, ignored, coded", text: "node,label,x,asn\n0,1,2,3\n", want: "0,label:1,asn=3", options: Options{KeepColumns: []string{"label"}, IgnoreColumns: []string{"X"}, Categorical: []string{"asn"}}},
	{title: "MATLAB text", text: "#hostid pages class score\n4 1 -1 0.000000\n", want: "4,pages:1"},
	{title: "pandas", text: ",0,1\na,2,3\n", want: "a,0:2,1:3"},
	{title: "no header", text: "1,2,3\n4,5,6\n", want: "!no header"},
	{title: "text among numbers", text: "node,x\n1,2\n2,3\n3,two\n", want: "!f:4: column \"x\": \"two\""},
	{title: "short row", text: "node,x,y\n1,2\n", want: "!f:2: 2 columns"},
	{title: "totals", text: "node,x\n1,2\n2,3\nTotal,5\n", want: "!f:4: the row holds totals"},
	{title: "only the answer", text: "node,label\n1,2\n", want: `!beside the node; column "label" is named like the answer`},
	{title: "one title twice", text: "node,x,x\n1,2,3\n", want: "!two columns"},
	{
		title: "ARFF", want: "1,a b:NaN,k=it's 2,a b:0,k=1 3,a b:4,k=it's",
		text: "% c\n@RELATION r\n@ATTRIBUTE id NUMERIC\n@attribute 'a b' real\n@attribute k {1,'it\\'s'}\n@attribute class {spam,ham}\n\n@DATA\n1, ?, 'it\\'s',spam\n{0 2}\n{0 3, 1 4, 2 \"it's\"}\n",
	},
	{title: "ARFF without data", text: "@relation r\n@attribute id numeric\n", want: "!ends before @DATA"},
	{title: "LIBSVM", text: "a\nb 9:1 2:0.5\n", want: "a b,2:0.5,9:1"},
	{title: "LIBSVM with classes", text: "+1 1:2 # a\n+1 qid:3 2:1 # b\n", want: "a,1:2 b,2:1"},
	{title: "LIBSVM without nodes", text: "1 1:2\n1 2:1\n", want: "!it is a class"},
	{title: "LIBSVM index twice", text: "a 1:2 1:3\n", want: "!twice"},
	{title: "Python's JSON", text: `{"id":"NaN","x":NaN,"tags":[1],"y":1,"z":2}`, want: "NaN,x:NaN,y:1,z:2"},
	{title: "JSON Lines", text: `{"x":null,"id":"a"}` + "\n" + `{"id":"b","x":2}`, want: "a,x:NaN b,x:2"},
}

func TestFeatures(t *testing.T) { checkExamples(t, "features", featureExamples) }

func TestClassesAreSettled(t *testing.T) {
	const labels = "1 Spam\n2 spam\n3 spam\n4 normal\n"
	for _, c := range []struct {
		labels, priors, want string
		options              Options
	}{
		{labels: labels, priors: "1 SPAM\n", want: "[normal spam]"},
		{labels: "1 spam\n", priors: "2 normal\n", want: "[normal spam]"},
		{labels: labels, priors: "1 nonspam\n2 spam\n", want: "--map-class nonspam=normal"},
		{labels: labels, priors: "1 spam\n2 NonSpam\n3 nonspam\n", want: `priors:2: the class "nonspam" is not in`},
		{labels: labels, priors: "1 nonspam\n2 spam\n", want: "[normal spam]", options: Options{MapClass: []string{"nonspam=normal"}}},
		{labels: labels, priors: "1 nonspam\n2 spam\n", want: "[Spam nonspam normal x]", options: Options{Classes: []string{"x", "normal", "Spam", "nonspam"}}},
		{labels: labels + "5 odd\n", priors: "node p_spam p_normal\n1 0 1\n", want: `labels:5: the class "odd" is not in`},
	} {
		dir, l := t.TempDir(), newListing(t, c.options, 2)
		_, err := l.list("labels", write(t, dir, "labels", c.labels))
		must(t, err)
		_, err = l.list("priors", write(t, dir, "priors", c.priors))
		must(t, err)
		classes, err := l.Classes()
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(classes.Names)
			if spam := classes.Index("SPAM"); spam < 0 || classes.Of(0) != spam || classes.Of(NoLabel) != -1 {
				t.Errorf("spam is class %d and the first spelling %d", spam, classes.Of(0))
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestStoredClassesAreMappedOnce(t *testing.T) {
	l := newListing(t, Options{MapClass: []string{"a=b", "b=a", "nonspam=normal"}}, 1)
	classes, err := l.Classes(ClassUse{Input: "store", Counts: map[string]int64{"a": 1, "nonspam": 1}})
	if must(t, err); fmt.Sprint(classes.Names) != "[a normal]" || classes.Index("nonspam") != 1 {
		t.Errorf("got %v", classes.Names)
	}
}
