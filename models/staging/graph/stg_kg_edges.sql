-- DuckDB takes a CSV file for a few rows, and would hold all the edges in a join's hash table.
{{ config(settings={'disabled_optimizers': 'build_side_probe_side,join_order'}) }}
{% set unlisted = "'an edge joins a node that the graph does not list: '" %}

with

nodes as (select unnest(listed_keys) as node_key, node_index from {{ ref('base_kg_nodes') }}),

edges as (

    select
        coalesce(x_nodes.node_index, error({{ unlisted }} || coalesce(x_key, ''))) as x_index,
        coalesce(y_nodes.node_index, error({{ unlisted }} || coalesce(y_key, ''))) as y_index,
        relation,
        display_relation
    from {{ source('graph', 'edges') }} as edge_rows
    left join nodes as x_nodes on edge_rows.x_key = x_nodes.node_key
    left join nodes as y_nodes on edge_rows.y_key = y_nodes.node_key

),

-- Repeats are removed within each node's list: DISTINCT on millions of labels takes gigabytes.
neighbours as materialized (

    select
        x_index,
        relation,
        display_relation,
        list_distinct(list(y_index)) as y_indexes
    from edges
    group by x_index, relation, display_relation

),

labels as (select distinct relation, display_relation from neighbours),

signs as (

    select
        *,
        {{ biolink_term('relation') }} as plain_relation,
        {{ biolink_term(hetionet_verb('display_relation')) }} as plain_label,
        list_bool_or([
            regexp_matches(
                lower(translate(regexp_replace(label, '([a-z])([A-Z])', '\1 \2', 'g'), '_-', '  ')),
                {{ var('negative_relations') | literal }}
            )
            for label in [relation, display_relation]
        ]) as is_negative
    from labels

)

select
    x_index,
    unnest(y_indexes) as y_index,
    plain_relation as relation,
    plain_label as display_relation,
    is_negative
from neighbours
left join signs using (relation, display_relation)
