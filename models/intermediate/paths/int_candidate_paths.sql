{{ config(per='question_id') }}

with

pairs as (select * from {{ ref('int_pairs') }}),

pair_paths as (select * from {{ ref('int_pair_paths') }}),

nodes as (select * from {{ ref('stg_kg_node_order') }}),

paths as (

    select
        question_id,
        source_index,
        target_index,
        [starts.node_order, ends.node_order] as pair_order,
        hops,
        path_count,
        unnest(paths) as node_indexes,
        generate_subscripts(paths, 1) as rank_in_pair
    from pairs
    inner join pair_paths using (source_index, target_index)
    inner join nodes as starts on pairs.source_index = starts.node_index
    inner join nodes as ends on pairs.target_index = ends.node_index

),

-- Short paths first, and each pair's best before another's worst. Among pairs equally far apart,
-- one that few paths join is the more telling.
offered as (

    select *
    from paths
    qualify
        row_number() over (
            partition by question_id
            order by hops + rank_in_pair, hops, path_count, pair_order
        ) <= {{ var('max_candidate_paths') }}

),

parts as (

    select
        *,
        {% if var('prune_in_one_call') %}
            0 as part
        {% else %}
            dense_rank() over (partition by question_id order by pair_order) as part
        {% endif %}
    from offered

)

select
    question_id,
    part,
    row_number() over (
        partition by question_id, part order by hops, pair_order, rank_in_pair
    ) as path_number,
    source_index,
    target_index,
    rank_in_pair,
    hops,
    node_indexes
from parts
