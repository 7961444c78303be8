"""Reading a graph from its files, and wording its edges."""

import hashlib
from pathlib import Path

import duckdb
import pytest
from aiohttp import web

from pipeline.project import BUILTIN
from tests.fake_server import FakeServer

FIXTURES = Path(__file__).parent / "fixtures" / "graphs"
KG = (BUILTIN / "demo/graph.csv").read_text()
EDGES = """
    select distinct x.node_name || ' ' || relation || ' ' || y.node_name from stg_kg_edges
    join stg_kg_nodes x on x.node_index = x_index join stg_kg_nodes y on y.node_index = y_index
    order by 1
"""
SMALL = ["Aspirin treats pain, sharp", "NA causes pain, sharp"]


def load(project, **graph):
    project.configure(graph=graph)
    project.build("-s", "+stg_kg_nodes")
    return project.column(EDGES)


def test_kg_csv_parquet_and_two_files_give_one_graph(project):
    path = project.write("kg.csv", KG + KG.splitlines()[1] + "\n")
    kg = duckdb.read_csv(str(path))
    kg.write_parquet(str(project.root / "kg.parquet"))
    kg.select(
        "x_index node_index, x_id node_id, x_type node_type, x_name node_name"
    ).distinct().write_csv(str(project.root / "nodes.tab"), sep="\t")
    kg.select("relation, display_relation, x_index, y_index").write_csv(str(project.root / "e.csv"))

    expected = load(project, path="kg.csv")
    assert project.value("select count(*) from stg_kg_edges") == len(KG.splitlines()) - 1
    assert project.query("from stg_kg_nodes where node_index = 0") == [
        {"node_index": 0, "node_name": "hypothyroidism", "node_type": "disease", "degree": 5}
    ]
    assert load(project, path="kg.parquet") == expected
    assert load(project, nodes="nodes.tab", edges="e.csv") == expected


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ('source,source_type,relation,target,target_type\nAspirin,drug,treats,"pain, sharp",sign\nNA,ion,causes,"pain, sharp",sign\n', {}),  # noqa: E501
        ("\ufeffMy graph\r\n\r\nX Name;X Type;Relation;Y Name;Y Type\r\nAspirin;drug;treats;pain, sharp;sign\r\n;;;;\r\nNA;ion;causes;pain, sharp;sign\r\n", {}),  # noqa: E501
        ("A\tx_type\tHow\tB\ty_type\nAspirin\tdrug\ttreats\tpain, sharp\tsign\nNA\tion\tcauses\tpain, sharp\tsign\n", {"x_name": "A", "y_name": "B", "relation": "How"}),  # noqa: E501
    ],
)  # fmt: skip
def test_any_edge_list(project, text, columns):
    project.write("edges.csv", text)
    assert load(project, path="edges.csv", columns=columns) == SMALL


NODES = "select [node_name, node_type] from stg_kg_nodes order by node_index"


def test_kgx_hetionet_and_triples_are_read_as_published(project):
    nodes = str(FIXTURES / "nodes.tsv")
    edges = load(project, nodes=nodes, edges=str(FIXTURES / "edges.tsv"))
    assert edges == ["scurvy has_phenotype bleeding gums"]
    assert project.column(NODES) == [["scurvy", "Disease"], ["bleeding gums", "PhenotypicFeature"]]
    edges = load(project, nodes=nodes, edges=str(FIXTURES / "edges.sif"))
    assert edges == ["scurvy presents bleeding gums"]
    edges = load(project, path=str(FIXTURES / "triples.tsv"))
    assert edges == ["ascorbate treats scurvy", "scurvy presents bleeding gums"]
    assert [kind for _, kind in project.column(NODES)] == ["Compound", "Disease", "Symptom"]


def test_abbreviated_and_negated_relations_are_worded(project):
    rows = "a,DpS,b,\na,biolink:treats,b,True\n"
    project.write("kg.csv", f"subject,predicate,object,negated\n{rows}")
    load(project, path="kg.csv")
    edges = project.query("select display_relation, is_negative from stg_kg_edges order by 1")
    assert [list(edge.values()) for edge in edges] == [["not treats", True], ["presents", False]]


def test_a_types_case_and_a_repeated_header_make_no_node(project):
    header = "x_name,x_type,relation,y_name,y_type\n"
    project.write("kg.csv", f"{header}a,Drug,r,b,Disease\n{header}b,disease,r,c,Disease\n")
    assert load(project, path="kg.csv") == ["a r b", "b r c"]
    assert project.column(NODES) == [["b", "Disease"], ["c", "Disease"], ["a", "Drug"]]


def test_nodes_with_text_ids(project):
    project.write("n.csv", 'id,name,type\nd:1,Aspirin,drug\nd:2,NA,ion\ns:1,"pain, sharp",sign\n')
    project.write("e.csv", "source,relation,target\nd:1,treats,s:1\nd:2,causes,s:1\n")
    assert load(project, nodes="n.csv", edges="e.csv") == SMALL
    project.write("e.csv", "source,relation,target\nd:1,treats,s:9\n")
    assert "does not list: s:9" in project.error("build", "-s", "+stg_kg_nodes")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x_name,x_type,y_name,y_type\na,t,b,t\n", "no column relation"),
        ("x_name,relation,y_name\na,r,b\n", "no column x_type"),
        ("x_name,x_type,relation,y_name,y_type\n", "the_graph_has_nodes"),
        ("x_name,x_type,relation,y_name,y_type\na,t,r,,t\n", "not_null(node_name)"),
        (
            KG.replace("0,D0,disease,hypothyroidism", "0,D0,disease,other", 1),
            "kg.csv: two nodes have the id '0': other (disease) in row 1 and hypo",
        ),
        ("what,how,whom\na,r,b\n", "do not prove to be head, relation and tail"),
        ("a,b,treats\nc,d,treats\n", "do not prove"),
        ("treats,a,b\ntreats,c,d\n", "do not prove"),
        ("Disease::b,GNBR::T::Compound:Disease,Compound::a\n", "do not prove"),
    ],
)
def test_a_faulty_graph_is_refused(project, text, cause):
    project.write("kg.csv", text)
    project.configure(graph={"path": "kg.csv"})
    assert cause in project.error("build", "-s", "+stg_kg_nodes")


def test_negative_relations(project):
    negative = ["contraindication", "contraindicated_in", "NOT_associated", "doesNotCause", "lacks"]
    positive = ["indication", "negatively regulates", "annotates", "noted in"]
    rows = "".join(f"a,t,{relation},b,t\n" for relation in negative + positive)
    project.write("kg.csv", "x_name,x_type,relation,y_name,y_type\n" + rows)
    load(project, path="kg.csv")
    assert set(project.column("select relation from stg_kg_edges where is_negative")) == {*negative}
    assert project.value("select shortest_paths(0, 1, 4, 3)") == {
        "path_count": 1,
        "paths": [[0, 1]],
    }
    assert project.value("select shortest_paths(0, 1, 4, 3, skip_negative := true).path_count") == 0


def test_steps_are_true_in_the_direction_walked(project):
    project.write(
        "kg.csv",
        "x_index,x_name,x_type,relation,y_index,y_name,y_type\n"
        "1,Aspirin,drug,indication,2,gout,disease\n"
        "2,gout,disease,causes,3,pain,sign\n"
        "3,pain,sign,near,4,ache,sign\n"
        "4,ache,sign,near,3,pain,sign\n"
        "4,ache,sign,parent-child,3,pain,sign\n",
    )
    project.write(
        "models/int_candidate_paths.sql",
        "select 'q' as question_id, unnest([[1, 2, 3, 4], [3, 2, 1]]) as node_indexes",
    )
    project.configure(graph={"path": "kg.csv"})
    project.build("-s", "+int_path_texts")
    assert project.column("select path_text from int_path_texts order by node_indexes") == [
        "Aspirin is indicated for gout; gout [causes] pain; "
        "pain and ache are linked by [near], and pain is a broader or narrower term than ache",
        "gout [causes] pain; gout can be treated with Aspirin",
    ]


def test_a_named_graph_is_downloaded_once_and_checked(project):
    downloads = []

    async def send(request):
        downloads.append(request)
        return web.Response(text=KG)

    server = FakeServer()
    server.app.router.add_get("/v1/datafile/1", send)
    with server:
        graph = {"name": "primekg", "url": f"{server.url}/datafile/1"}
        project.configure(graph=graph)
        assert "does not match" in project.error("build", "-s", "+stg_kg_nodes")
        graph["sha256"] = hashlib.sha256(KG.encode()).hexdigest()
        edges = load(project, **graph)
        project.delete_warehouse()
        assert load(project, **graph) == edges
    assert len(edges) == len(KG.splitlines()) - 1
    assert len(downloads) == 2


def test_a_source_column_that_cites_is_not_an_end(project):
    project.write(
        "edges.csv",
        "subject,subject_type,predicate,display_relation,object,object_type,source\n"
        'Aspirin,drug,treats,,"pain, sharp",sign,DrugBank\n'
        'NA,ion,,causes,"pain, sharp",sign,SIDER\n',
    )
    assert load(project, path="edges.csv") == SMALL
    assert project.column("select is_negative from stg_kg_edges") == [False, False]


@pytest.mark.parametrize(
    ("nodes", "edges"),
    [
        ("index,name,type\n1,gout,d\n2,Colchicine,d\n3,Warfarin,d\nX1,x,d\n", "x_index,y_index"),
        ("index,name,type\n1.0,gout,d\n2.0,Colchicine,d\n3.0,Warfarin,d\n", "x_index,y_index"),
        ("index,id,name,type\n3,2,gout,d\n2,1,Colchicine,d\n1,3,Warfarin,d\n", "x_id,y_id"),
    ],
)
def test_a_synonym_names_its_node_by_the_files_own_index(project, nodes, edges):
    project.write("n.csv", nodes)
    project.write("e.csv", f"{edges},relation\n1,2,treats\n")
    project.write("s.csv", "synonym,node_index\nColcrys,2\n")
    project.configure(graph={"nodes": "n.csv", "edges": "e.csv", "synonyms": "s.csv"})
    project.build("-s", "+stg_kg_synonyms +stg_kg_nodes")
    named = "select node_name from stg_kg_synonyms join stg_kg_nodes using (node_index)"
    assert project.column(named) == ["Colchicine"]
