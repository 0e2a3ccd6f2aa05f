#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <map>
#include <random>
#include <set>

#include "support/files.h"

extern "C" {
#include "data/graph.h"
#include "text/number.h"
}

namespace reader_test {

using ::testing::HasSubstr;
using ::testing::Not;
using namespace std::string_literals;

// What a read gave, as plain values.
struct Outcome {
    gembed_status status = GEMBED_OK;
    std::string error, notes;
    gembed_graph_info info{};
    std::vector<std::string> names;
    std::map<std::pair<uint32_t, uint32_t>, double> edges;

    // "a>b:2|b>c|d": edges in node order, weights if there are any, then isolated nodes.
    std::string Text() const {
        std::ostringstream text;
        std::set<uint32_t> joined;
        for (const auto &[ends, weight] : edges) {
            text << '|' << names[ends.first] << '>' << names[ends.second];
            if (info.weighted) text << ':' << weight;
            joined.insert({ends.first, ends.second});
        }
        for (uint32_t node = 0; node < names.size(); node++)
            if (!joined.count(node)) text << '|' << names[node];
        return status == GEMBED_OK ? text.str().substr(1) : error;
    }
};

// `flags` is as "header columns=1,2". Graphs are directed unless it says otherwise, so that a swap shows.
Outcome Read(const std::string &path, const std::string &flags = "") {
    std::map<std::string, std::string> given;
    std::istringstream words(flags);
    for (std::string word; words >> word;)
        given[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    auto value = [&](const char *name) { return given.count(name) ? given[name].c_str() : nullptr; };
    gembed_read_options options;
    gembed_read_options_init(&options, sizeof options);
    options.encoding = value("encoding");
    options.separator = value("separator");
    options.comment = value("comment");
    options.columns = value("columns");
    if (value("header")) options.header = GEMBED_HEADER_PRESENT;
    if (value("no-header")) options.header = GEMBED_HEADER_ABSENT;
    options.closure = value("closure");
    options.directed = !value("undirected") && !options.closure;
    options.unweighted = value("unweighted");

    Outcome outcome;
    auto note = [](void *notes, const char *line) { *static_cast<std::string *>(notes) += line + "\n"s; };
    const gembed_monitor monitor = {sizeof monitor, &outcome.notes, note, nullptr};
    gembed_graph *graph = nullptr;
    gembed_error err{};
    outcome.status = gembed_graph_read(path.c_str(), &options, &monitor, &graph, &err);
    outcome.error = err.message;
    EXPECT_EQ(graph != nullptr, outcome.status == GEMBED_OK);
    if (!graph) return outcome;
    outcome.info.struct_size = sizeof outcome.info;
    gembed_graph_describe(graph, &outcome.info);
    const adjacency &arcs = graph->arcs;
    for (uint32_t node = 0; const char *name = gembed_graph_node_name(graph, node); node++) {
        outcome.names.emplace_back(name);
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++)
            if (outcome.info.directed || node < arcs.targets[arc])
                outcome.edges[{node, arcs.targets[arc]}] = arcs.weights ? arcs.weights[arc] : 1;
    }
    gembed_graph_free(graph);
    return outcome;
}

Outcome ReadText(const std::string &content, const std::string &flags = "") {
    static const ScratchFolder folder;
    unlink(folder.Path("in").c_str()); // some file systems flush a file that is rewritten
    return Read(folder.Write("in", content), flags);
}

std::string Gzip(const std::string &content) {
    const ScratchFolder folder;
    gzFile file = gzopen(folder.Path("gz").c_str(), "wb1");
    gzwrite(file, content.data(), content.size());
    gzclose(file);
    return ReadFile(folder.Path("gz"));
}

std::string Repeat(const std::string &text, size_t times) {
    std::string result;
    while (times--) result += text;
    return result;
}

struct Example {
    std::string_view content;
    const char *expected; // the graph, or part of the error
    const char *flags = "";
    const char *note = "";
};

void ExpectGraphs(std::initializer_list<Example> examples) {
    for (const Example &example : examples) {
        const Outcome outcome = ReadText(std::string(example.content), example.flags);
        EXPECT_EQ(outcome.Text(), example.expected) << example.content;
        EXPECT_THAT(outcome.notes, HasSubstr(example.note)) << example.content;
        if (*example.note) continue;
        EXPECT_EQ(outcome.notes.find('\n') + 1, outcome.notes.size())
            << "more than one note: " << outcome.notes;
    }
}

void ExpectRefusals(std::initializer_list<Example> examples, gembed_status status = GEMBED_ERROR_INPUT) {
    for (const Example &example : examples) {
        const Outcome outcome = ReadText(std::string(example.content), example.flags);
        const std::string_view start = example.content.substr(0, 200);
        EXPECT_EQ(outcome.status, status) << start << example.flags;
        EXPECT_THAT(outcome.error, HasSubstr(example.expected)) << start;
        EXPECT_THAT(outcome.error, HasSubstr(example.note)) << start;
    }
}

std::string Case(const char *name) {
    return ReadFile(SourcePath("tests/cases/"s + name));
}

TEST(Reader, CaseFiles) {
    ExpectGraphs({
        {Case("names-are-text.txt"), "NA>null|nan>None|007>7|1e3>1000|C#>F#"},
        {Case("gappy-ids.txt"), "5>900000000000000001|5>900000000000000002"},
        {Case("spreadsheet.csv"), "ann>bo:2|bo>cy:0.5"},
        {Case("title-semicolons.csv"), "Zoë>José:1.5|José>李:2"},
        {Case("columns-reordered.csv"), "a>b:3|b>c:1"},
        {Case("quoted.csv"), "Lee, Ann>Bo|Bo>C \"x\""},
        {Case("spaces-in-names.tsv"), "New York>Boston|New_York>Boston"},
        {Case("networkx.edgelist"), "a>b:4|b>c:1"},
        {Case("repeats.txt"), "a>b|c", "undirected", "2 duplicates merged, 1 self-loop dropped"},
        {Case("isolated.mtx"), "1>2|3|4|5|6", "undirected"},
        {Case("bipartite.konect"), "left:1>right:1|left:1>right:2|left:2>right:1"},
        {Case("one-edge.txt"), "a>b"},
        {Case("triangle.txt"), "a>b|b>c|c>a"},
        {Case("matching.txt"), "1>2|3>4|5>6"},
        {Case("skewed-weights.txt"), "a>b:100|a>c:1"},
        {Case("windows-1252.csv"), "Zoë>José", "encoding=cp1252"},
        {Case("negative-weight.txt"), "a>b|b>c", "unweighted"},
    });
    ExpectRefusals({
        {Case("bad-weight.txt"), "in:3: the weight \"nan\""},
        {Case("negative-weight.txt"), "in:2: ", "", "--unweighted"},
        {Case("one-field.txt"), "in:3: \"d\" is one field"},
        {Case("only-comments.txt"), "there is no edge"},
        {Case("windows-1252.csv"), "in:2: ", "", "--encoding"},
    });
}

TEST(Reader, Text) {
    const std::string utf16 = "\xff\xfe"
                              "a\0\t\0\xe9\0\r\0\n\0"s;
    ExpectGraphs({
        {"a b\rb c\r", "a>b|b>c"},
        {"a b\r\r\nb c", "a>b|b>c"},
        {"\uFEFFfrom,to\na,b\n\uFEFFfrom,to\nb,c\n", "a>b|b>c", "", "1 repeated header"},
        {utf16, "a>é", "encoding=utf-16"},
        {utf16, "a>é", "encoding=utf-16le"},
        {Gzip("a b\nb") + Gzip("") + Gzip(" c\n"), "a>b|b>c"},
        {"PAR1 PAR2\nPAR2 BZh9\n", "PAR1>PAR2|PAR2>BZh9"},
        {"caf\u00e9 a\na cafe\u0301\n", "caf\u00e9>a|a>cafe\u0301", "", "Unicode form differs"},
        {"id,parent\n1,\n2,1.0\n", "2>1.0|1", "", "\"1\" and \"1.0\" are two nodes"},
    });
    ExpectRefusals({
        {"", "there is no edge"},
        {"a a\nb c 0\n", "there is no weight"},
        {"a a 1\nb c 0\n", "there is no edge but self-loops"},
        {"from,to\n", "there is no edge below the header"},
        {utf16, "--encoding utf-16"},
        {utf16 + "b", "in:2: the text is not valid utf-16", "encoding=utf-16"},
        {"a b\n\x81 c\n", "in:2: the text is not valid cp1252", "encoding=cp1252"},
        {"a b\r\nc\0 d\r\n"s, "in:2: a NUL byte"},
        {"a b\nc \xc3", "in:2: the text is not UTF-8"},
        {Repeat("a b\r\n", 100000) + "\xed\xa0\x80 c\n", "in:100001: the text is not UTF-8"},
        {"PAR1\x15\x04", "Parquet"},
        {"PK\x03\x04", "xlsx"},
        {"\x28\xb5\x2f\xfd", "zstdcat"},
        {"\xfd\x37zXZ", "xzcat"},
        {"BZh91AY&SY", "bzcat"},
        {Gzip(std::string(257, 'x') + "ustar  \0"s), "tar archive"},
        {"\x38\0\0\0\0\0\0\0{\"a\""s, "safetensors model"},
        {"<?xml version='1.0'?>\n", "GraphML"},
        {"*Vertices 2\n1 a\n2 b\n", "Pajek"},
    });
}

TEST(Reader, CutOrDamagedGzipIsAnError) {
    const std::string member = Gzip("a b\nb c\nc d\n");
    for (size_t length = 2; length < member.size(); length++)
        ExpectRefusals(
            {{member.substr(0, length), "cut short"}, {member + member.substr(0, length), "cut short"}});
    std::string bad_checksum = member;
    bad_checksum[member.size() - 6] ^= 1;
    ExpectRefusals({{bad_checksum, "damaged"}, {member + "d e\n", "damaged"}});
}

TEST(Reader, Separators) {
    ExpectGraphs({
        {"  a   b \nb\tc\n\nc\td\n", "a>b|b>c|c>d"},
        {"a , b\nb,  \"c \" \n", "a>b|b>c "},
        {"a,\tb\nb,\tc\n", "a>b|b>c"},
        {"Lee,Ann Bo\nBo Cy\n", "Lee,Ann>Bo|Bo>Cy"},
        {"Lee, Ann\tBo\nLee, Ann\tCy\n", "Lee, Ann>Bo|Lee, Ann>Cy"},
        {"Lee, Ann;Bo\nBo;Cy\n", "Lee, Ann>Bo|Bo>Cy"},
        {"a;1,b\nb,c\n", "a;1>b|b>c"},
        {"New York,Boston\nSan Jose,Boston\n", "New York>Boston|San Jose>Boston", "", "spaces fit too"},
        {"1 2\t5\n2 3\t6\n", "1 2>5|2 3>6", "", "spaces fit too"},
        {"a b 1,5\nb c 2,5\n", "a>b:1.5|b>c:2.5"},
        {"sep=|\na|b,c\n", "a>b,c"},
        {"\"sep=;\"\r\na,1;b,1,2\n", "a,1>b,1,2"},
        {"a|b c\n", "a>b c", "separator=|"},
        {"a|b\nb|c\n", "a>b|b>c"},
        {"a,1 b,2\n", "a,1>b,2", "separator=space"},
        {",a,b\n,b,c\n", "a>b|b>c"},
        {"\"Weird Al\" Y\t5\" disk\n", "\"Weird Al\" Y>5\" disk"},
        {"from,to,note\na,b,\"one\n# two, \"\"x\"\"\"\nb,c,\n", "a>b|b>c"},
    });
    ExpectRefusals({
        {"a/b\nb/c\n", "in:1: ", "", "--separator"},
        {"New York,Boston\nBoston,San Jose\nLos Angeles\n", "in:3: \"Los Angeles\" is one field"},
        {"a b\nNew York Boston\n", "in:2: ", "", "names with spaces"},
        {"a,b\nb,\n", "in:2: the target (column 2) is blank"},
        {"a,b\nb,c\n\"c,d\nd,e\n", "in:3: a quote is not closed"},
        {"a,b\nb,c\n\"c,d\n\"d\",e\n", "in:3: a quote is not closed"},
        {"a,b\n\"b\nc\",d\n", "in:2: ", "", "tab or a line break"},
        {"a,b\nb,c\nc\td,e\n", "in:3: ", "", "tab or a line break"},
        {"from,to,note\na,b,\"1\n2\"\nc\n", "in:4: "},
        {"from,to\na,b\nLee, Ann,Bo\n", "in:3: 3 fields under a header of 2"},
    });
}

TEST(Reader, Comments) {
    ExpectGraphs({
        {"# one, two\n% three\na b\n  # four five\n#\nb #c\n", "a>b|b>#c"},
        {"a,#b\n#b,c\n#c,d\n", "a>#b", "", "in:2: skipped as a comment, but looks like data (2 in all)"},
        {"a,#b\n#b,c\n", "a>#b|#b>c", "comment="},
        {"a,b\n\"#b\",c\n", "a>b|#b>c"},
        {"// x\n#a b\n", "#a>b", "comment=/"},
        {Repeat("# a long preamble, really\n", 90000) + "to;from\nb;a\n", "a>b", "", "90000 comment lines"},
    });
    ExpectRefusals({{"#a #b\n", "--comment ''"}});
}

TEST(Reader, Headers) {
    ExpectGraphs({
        {"SRC DST\na b\n", "a>b"},
        {"id1,id2\na,b\n", "a>b"},
        {"Gene A,Gene B,source\na,b,db\n", "a>b"},
        {"parent\tchild\nb\ta\n", "a>b"},
        {"Parent Category,Category\n,top\ntop,Child Care\n", "Child Care>top"},
        {"Term,Parent\ntop\na,top\nalone,\n", "a>top|alone", "", "2 roots"},
        {"name,id,parent_id\nTop,1,\nLow,2,1\n", "2>1"},
        {"to_user,from_user\nb,a\n", "a>b"},
        {"source,to,from\ndb,b,a\n", "a>b"},
        {"head\trelation\ttail\na\tr\tb\n", "a>b", "", "--relations keeps that"},
        {"source_type,source,target_type,target\nx,a,y,b\n", "a>b"},
        {"Source,Target,Type,Id,Weight\na,b,Directed,0,2.5\n", "a>b:2.5"},
        {"source_name,source_id,target_id,target_name\na,1,2,b\n", "a>b"},
        {"from,to,strength\na,b,2\n", "a>b:2"},
        {"from,to,timestamp\na,b,1700000000\n", "a>b"},
        {"user,item,rating\nann,tea,4\n", "ann>tea:4"},
        {"u v\n1 2\n", "1>2"},
        {"Unnamed: 0,x,y\n0,a,b\n1,b,c\n", "a>b|b>c"},
        {",0,1\n0,a,b\n", "a>b"},
        {"Source Node Target Node\na b 2\n", "a>b:2"},
        {"#,source,target\n1,5,7\n", "5>7"},
        {"# source -> target\na b 2\n", "a>b:2"},
        {"Links from A to B\n\nsource target\na b\n", "a>b", "", "1 title line"},
        {"Contacts in March\nuser item rating\na b 1\nb c 2\n", "a>b:1|b>c:2", "", "--bipartite"},
        {"My graph, final\nby me\nfrom\tto\nNew York\tb\n", "New York>b"},
        {"from to\na from\n", "a>from", "", "\"from\" is also a node"},
        {"Employee,Boss\na,b\nb,c\na,c\n", "Employee>Boss|a>b|a>c|b>c", "", "pass --header"},
        {"Employee,Boss\na,b\n", "a>b", "header"},
        {"Exported,today\nfrom,to\na,b\n", "a>b", "header"},
        {"from,to\na,b\n", "from>to|a>b", "no-header"},
        {"Title\nw,Y,x\n2,b,a\n", "a>b:2", "columns=x,y,w"},
        {"a b 9 2\n", "b>a:2", "columns=2,1,4"},
        {"from,to\na,b,9\n", "a>b", "columns=1,2"},
    });
    ExpectRefusals({
        {"the of\nfrom to\na b\n", "in:2: this looks like a header, but line 1 looks like data"},
        {"open source,code\n" + Repeat("a,b\n", 300) + "c,code\n", "\"code\" is also a node"},
        {"Parent Node Child Node\na b\n", "--columns 2,1"},
        {"x,weight,y\na,1,b\n", "in:1: ", "", "--columns"},
        {"x,y\na,b\n", "no column \"z\" among \"x\", \"y\"", "columns=x,z"},
        {"a,b\n", "no column \"3\"", "columns=1,2,3"},
        {"x,y\na,b\n", "chosen twice", "columns=x,1"},
    });
}

TEST(Reader, DataThatResemblesAHeaderIsKept) {
    ExpectGraphs({
        {"node1 node2\nnode2 x\n", "node1>node2|node2>x"},
        {"node1 node2\nnode3 node4\n", "node1>node2|node3>node4"},
        {"source_a target_a\nsource_b target_b\n", "source_a>target_a|source_b>target_b"},
        {"child.n.01 parent.n.01\na b\n", "child.n.01>parent.n.01|a>b"},
        {"source a\na sink\n", "source>a|a>sink"},
        {"start end\nend a\n", "start>end|end>a"},
        {"from to 12\na b 1\n", "from>to:12|a>b:1"},
        {"Back to School,Events\na,b\n", "Back to School>Events|a>b"},
        {"u v\nv w\n", "u>v|v>w"},
        {"a b\nc d\n1 2\n", "a>b|c>d|1>2"},
        {"a a\n1 2\n", "1>2|a"},
        {"root 1\n2 3\n", "root>1|2>3"},
        {"NA null\n1 2\n", "NA>null|1>2", "", "--missing"},
        {"a b {}\nc d {'weight': 2}\n", "a>b:1|c>d:2"},
    });
    ExpectRefusals(
        {{"a b NA\nc d 1\n", "in:1: "}, {"a b 1x\nc d 1\n", "in:1: "}, {"a b x\nb c 1\n", "in:1: "}});
}

TEST(Reader, Weights) {
    ExpectGraphs({
        {"a b 1.5\nb a +2e0 later\nb c 0\n", "a>b:3.5|c", "undirected", "1 edge of weight 0 dropped"},
        {"a,b,\nb,c,\n", "a>b|b>c"},
        {"a,b,1\nb,c,2,later\n", "a>b:1|b>c:2"},
        {"a b {}\na b {}\n", "a>b"},
        {"a b {'note': \"it's 'weight': 9,}\", 'in': {'weight': 8}, 'weight': 2}\n", "a>b:2"},
        {"a,b,{'colour': 'red', 'weight': np.float64(0.5)}\n", "a>b:0.5"},
        {"a\tb\t{\"weight\": 3}\n", "a>b:3"},
        {"a\tb\t1,234\nb\tc\t0,5\nc\td\t2\n", "a>b:1.234|b>c:0.5|c>d:2"},
        {"a;b;1,234\nb;c;2\n", "a>b:1.234|b>c:2", "", "in:1: \"1,234\" is read as a fraction"},
        {"a;b;1.234\nb;c;987\n", "a>b:1.234|b>c:987", "", "in:1: \"1.234\" is read as a fraction"},
        {"a,b,1.234\nb,c,987\n", "a>b:1.234|b>c:987"},
    });
    ExpectRefusals({
        {"a b 1\nb c\n", "in:2: there is no weight, but line 1 has one", "", "--unweighted"},
        {"a,b,\nb,c,1\n", "in:1: there is no weight, but line 2 has one"},
        {"a b inf\n", "not a finite number", "", "--unweighted"},
        {"a b 0x10\n", "not a finite number"},
        {"a b 1e\n", "not a finite number"},
        {"a b 1e999\n", "out of range"},
        {"a b 1e-999\n", "out of range"},
        {"a b 1e308\na b 1e308\n", "add up to more than 1e300"},
        {"a b {'weight': 2\n", "malformed"},
        {"a b {'weight': None}\n", "not a finite number"},
        {"a,b,\"1,234\"\n", "\"1,234\" is not a finite number"},
        {"a\tb\t987\nb\tc\t1,234\n", "in:2: \"1,234\" may be a fraction or thousands"},
        {"a;b;0.5\nb;c;1,234\n", "in:2: \"1,234\" may be"},
        {"a;b;0,5\nb;c;1.234\n", "in:2: \"1.234\" may be"},
        {"a,b,2\nb,c,1,5\n", "in:2: ", "", "as if a weight held a comma"},
        {"a,b,1,5\nb,c,2\n", "in:2: ", "", "as if a weight held a comma"},
    });
}

TEST(Reader, NumbersEqualStrtod) {
    std::mt19937_64 random(1);
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    for (int round = 0; round < 20000; round++) {
        std::string text = std::to_string(random() >> random() % 64);
        if (random() % 4) text.insert(random() % text.size(), ".");
        if (random() % 4 == 0) text += "e-" + std::to_string(random() % 200);
        const double expected = std::strtod(text.c_str(), nullptr);
        if (random() % 2) std::replace(text.begin(), text.end(), '.', ',');
        const table_field field = {text.data(), static_cast<uint32_t>(text.size()), false};
        double value = -1;
        EXPECT_TRUE(number_form_of(field, ';') != NUMBER_NONE && number_value(field, c_locale, &value))
            << text;
        EXPECT_EQ(value, expected) << text;
    }
    freelocale(c_locale);
}

TEST(Reader, MatrixMarketAndKonect) {
    const std::string market = "%%MatrixMarket matrix coordinate ";
    ExpectGraphs({
        {market + "real symmetric\n3 3 2\n2 1 0.5\n3 3 1\n", "1>2:0.5|2>1:0.5|3", "", "both ways"},
        {market + "integer general\n2 2 2\n1 2 1\n02 1 2\n", "1>2:3", "undirected", "see --directed"},
        {market + "pattern general\n1 2 1\n1 1\n", "left:1>right:1|right:2"},
        {market + "complex general\n2 2 1\n1 2 -1 1\n", "1>2", "unweighted"},
        {"% sym unweighted\n7 5\n", "7>5|5>7"},
        {"% bip unweighted\n1 1\n", "left:1>right:1"},
        {"% asym posweighted\n% 1 3 3\n1 2\t.5 1700000000\n", "1>2:0.5|3"},
        {"% asym unweighted\n% 2 2 2\n1 2\n", "1>2", "", "may be cut short"},
        {"% sym is short for symbol\na b\n", "a>b"},
    });
    ExpectRefusals({
        {market + "pattern general\n3 3 2\n1 2\n",
         "in:2: the size line promises 2 entries, but the file has 1"},
        {market + "pattern general\n3 3 1\n1 2\n2 3\n", "but the file has 2"},
        {market + "pattern general\n3 3 1\n0 2\n", "in:3: node 0 is outside"},
        {market + "pattern general\n3 2 1\n1 3\n", "in:3: node 3 is outside"},
        {market + "pattern general\n3 3 1\n1\n", "in:3: expected two node numbers"},
        {market + "pattern general\n1 2\n", "in:2: expected the size line"},
        {market + "pattern general\n", "expected the size line"},
        {market + "pattern symmetric\n3 2 1\n2 1\n", "must be square"},
        {market + "real general\n2 2 1\n1 2\n", "in:3: the entry has no value"},
        {market + "real skew-symmetric\n2 2 1\n2 1 1\n", "--unweighted"},
        {market + "real\n2 2 1\n2 1 1\n", "in:1: "},
        {market + "pattern general\n1152921504606846976 99999999999999999999999 1\n",
         "limit of 2,147,483,647"},
        {"%%MatrixMarket matrix array real general\n2 2\n", "coordinate"},
    });
}

TEST(Reader, Limits) {
    const std::string name(4096, 'n');
    const std::string line = "a\tb\t1\t" + std::string((16 << 20) - 6, 'x');
    ExpectGraphs(
        {{Repeat("a " + name + "\n", 300), ("a>" + name).c_str()}, {line + "\r\nb\tc\t2\n", "a>b:1|b>c:2"}});
    ExpectRefusals({
        {"a b\nb n" + name, "in:2: ", "", "4,096 bytes"},
        {"a\tb\t1\n" + line + "x\n", "in:2: ", "", "16 MiB"},
        {"a,b\nb,c\nc,\"" + Repeat(name + "\n", 4200), "in:3: ", "", "16 MiB"},
        {"a,b" + std::string(1 << 20, ',') + "\n", "1,048,576 columns", "separator=,"},
    });
}

TEST(Reader, BadOptionsAreRefusedBeforeTheFileIsOpened) {
    for (const std::string flags : {"encoding=klingon", "encoding=", "separator=ab", "separator=\"",
                                    "separator=", "comment=§", "columns=1", "columns=0,1", "columns=a,,b",
                                    "columns=a,A", "columns=1,2,3,4", "columns=a,b no-header"}) {
        const Outcome outcome = Read("/nonexistent", flags);
        EXPECT_EQ(outcome.status, GEMBED_ERROR_ARGUMENT) << flags;
        EXPECT_THAT(outcome.error, HasSubstr("--" + flags.substr(0, flags.find('='))));
    }
    EXPECT_EQ(gembed_read_options_check(nullptr, nullptr), GEMBED_OK);
}

TEST(Reader, UnreadableFilesAreIoErrors) {
    const ScratchFolder folder;
    EXPECT_EQ(Read(folder.Path("missing")).status, GEMBED_ERROR_IO);
    EXPECT_EQ(Read(folder.Path("")).status, GEMBED_ERROR_IO);
}

TEST(Reader, StandardInputIsReadAndLeftOpen) {
    const ScratchFolder folder;
    const int saved = dup(STDIN_FILENO);
    const int file = open(folder.Write("in", Gzip("a b\n")).c_str(), O_RDONLY);
    dup2(file, STDIN_FILENO);
    const Outcome outcome = Read("-");
    EXPECT_NE(fcntl(STDIN_FILENO, F_GETFD), -1);
    dup2(saved, STDIN_FILENO);
    close(saved);
    close(file);
    EXPECT_EQ(outcome.Text(), "a>b");
    EXPECT_THAT(outcome.notes, HasSubstr("standard input: "));
}

TEST(Reader, ProgressCanCancel) {
    const ScratchFolder folder;
    const std::string path = folder.Write("in", Repeat("a b\n", 250000));
    gembed_progress last{};
    auto stop_halfway = [](void *user, const gembed_progress *progress) {
        *static_cast<gembed_progress *>(user) = *progress;
        return 2 * progress->done < progress->total;
    };
    const gembed_monitor monitor = {sizeof monitor, &last, nullptr, stop_halfway};
    gembed_graph *graph = nullptr;
    EXPECT_EQ(gembed_graph_read(path.c_str(), nullptr, &monitor, &graph, nullptr), GEMBED_CANCELLED);
    EXPECT_EQ(graph, nullptr);
    EXPECT_STREQ(last.stage, "reading");
    EXPECT_EQ(last.total, 1000000U);
    EXPECT_LT(last.done, last.total);
}

TEST(Reader, Closure) {
    ExpectGraphs({
        {"a b\nb c\n", "a>b|a>c|b>c", "closure", "1 edge added by the closure"},
        {"a b 2\nb c 3\nc d 0\n", "a>b|a>c|b>c|d", "closure", "weights are ignored"},
        {"c a\na b\nb a\n", "c>a|c>b|a>b|b>a", "closure", "2 nodes lie on cycles, such as \"a\""},
    });
}

std::set<std::string> NamedEdges(const Outcome &outcome) {
    std::set<std::string> named;
    for (const auto &[ends, weight] : outcome.edges)
        named.insert(outcome.names[ends.first] + ">" + outcome.names[ends.second]);
    return named;
}

TEST(Reader, ClosingTheMammalsTreeGivesWordNetsClosure) {
    const Outcome wordnet = Read(SourcePath("data/mammals.tsv"));
    EXPECT_EQ(wordnet.info.edges, 6542U);
    const std::string second_parent = "elephant.n.01\tpachyderm.n.01\n";
    const Outcome closed = ReadText(ReadFile(SourcePath("data/mammals-tree.tsv")) + second_parent, "closure");
    EXPECT_TRUE(NamedEdges(closed) == NamedEdges(wordnet));
    EXPECT_THAT(closed.notes, Not(HasSubstr("cycle")));
    EXPECT_TRUE(Read(SourcePath("data/mammals.tsv"), "closure").edges == wordnet.edges);
}

// Writes random graphs as different programs would, and keeps what they should read as.
class RandomFile {
public:
    RandomFile(unsigned seed, size_t rows) : random_(seed) {
        separator_ = Pick({"\t", ",", ";", " "});
        newline_ = Pick({"\n", "\r\n", "\r"});
        weighted_ = OneIn(2);
        quote_all_ = OneIn(4);
        decimal_comma_ = separator_ != "," && OneIn(2);
        if (OneIn(3)) text = "\uFEFF";
        if (OneIn(2)) WriteHeader();
        for (size_t row = 0; row < rows; row++) WriteEdge(rows / 2 + 2);
        if (OneIn(3)) text.resize(text.size() - newline_.size());
        if (OneIn(4)) text = Gzip(text);
    }

    std::string text;
    Outcome expected;

private:
    bool OneIn(unsigned n) {
        return random_() % n == 0;
    }

    std::string Pick(std::initializer_list<const char *> choices) {
        return choices.begin()[random_() % choices.size()];
    }

    std::string Field(const std::string &value) {
        if (separator_ == " " || (!quote_all_ && value.find_first_of(separator_ + '"') == std::string::npos))
            return value;
        std::string quoted = "\"";
        for (const char c : value) quoted.append(c == '"' ? 2 : 1, c);
        return quoted + '"';
    }

    void WriteRow(const std::string &source, const std::string &target, const std::string &weight) {
        const std::string gap = separator_ + (OneIn(8) ? " " : "");
        text += Field(swapped_ ? target : source) + gap + Field(swapped_ ? source : target);
        text += (weighted_ ? gap + Field(weight) : "") + newline_;
    }

    void WriteHeader() {
        if (OneIn(3)) text += "Links of the whole year" + newline_ + newline_;
        swapped_ = OneIn(2);
        WriteRow(Pick({"source", "SRC", "source_id"}), Pick({"target", "Dst", "TargetNode"}), "Weight");
    }

    uint32_t PickNode(size_t nodes) {
        const size_t id = random_() % nodes;
        const char *const styles[] = {"",       "00", "n", "Zoë", "C#", "李", "x\"", "a_long_name_of_a_node/",
                                      "Ann Lee"};
        std::string name = styles[id % (separator_ == " " ? 8 : 9)] + std::to_string(id);
        if (id % 23 == 22) name += id % 2 ? ",Jr" : ";x";
        const auto [place, added] = numbers_.emplace(name, numbers_.size());
        if (added) expected.names.push_back(name);
        return place->second;
    }

    void WriteEdge(size_t nodes) {
        if (OneIn(10)) text += Pick({"", "  ", "# a remark; with, \"all\tmarks", "%"}) + newline_;
        const uint32_t source = PickNode(nodes), target = PickNode(nodes);
        const unsigned whole = random_() % 2000;
        WriteRow(expected.names[source], expected.names[target],
                 std::to_string(whole) + (decimal_comma_ ? ",25" : ".25"));
        if (source == target) return;
        double &weight = expected.edges[{source, target}];
        weight = weighted_ ? weight + whole + 0.25 : 1;
    }

    std::mt19937 random_;
    std::string separator_, newline_;
    bool weighted_, quote_all_, decimal_comma_, swapped_ = false;
    std::map<std::string, uint32_t> numbers_;
};

TEST(Reader, RandomGraphsSurviveRandomDialects) {
    for (unsigned seed = 0; seed < 400; seed++) {
        const RandomFile file(seed,
                              seed % 80 ? 5 + seed % 60 : 20000); // a few span several blocks
        const Outcome outcome = ReadText(file.text);
        ASSERT_TRUE(outcome.names == file.expected.names && outcome.edges == file.expected.edges)
            << "seed " << seed << ": " << outcome.error << outcome.notes << file.text.substr(0, 500);
    }
}

TEST(Reader, ArbitraryTextGivesAGraphOrAnInputError) {
    const char *const pieces[] = {"a",    "b",      "1",         "0,5",    "\n",          "\n",
                                  "\r",   " ",      "\t",        ",",      ";",           "\"",
                                  "#",    "from",   "to",        "parent", "{'weight': ", "}",
                                  "sep=", "\uFEFF", "% sym x\n", "id1",    "weight",      "\\"};
    std::mt19937 random(2);
    for (int round = 0; round < 3000; round++) {
        std::string text;
        for (size_t count = random() % 24; count > 0; count--) text += pieces[random() % std::size(pieces)];
        const Outcome outcome = ReadText(text, round % 5 ? "" : "header");
        ASSERT_TRUE(outcome.status == GEMBED_OK || outcome.status == GEMBED_ERROR_INPUT) << text;
        for (const std::string &name : outcome.names)
            ASSERT_TRUE(!name.empty() && name.find_first_of("\t\r\n") == std::string::npos) << text;
    }
}

} // namespace reader_test
