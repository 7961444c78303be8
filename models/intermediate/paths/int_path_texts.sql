{{ config(per='question_id') }}

with

steps as (select * from {{ ref('int_path_steps') }}),

nodes as (select * from {{ ref('stg_kg_nodes') }}),

stops as (

    select
        question_id,
        node_indexes,
        unnest(node_indexes) as node_index,
        generate_subscripts(node_indexes, 1) as position
    from {{ ref('int_candidate_paths') }}

),

gathered as (

    select
        stops.question_id,
        node_indexes,
        list_sort(
            list({ position: position, name: node_name, relations: relations, text: statement })
        ) as path,
        max(degree) filter (position > 1 and position < len(node_indexes)) as highest_inner_degree
    from stops
    inner join nodes using (node_index)
    left join steps
        on stops.question_id = steps.question_id
            and stops.node_index = steps.from_index
            and stops.node_indexes[stops.position + 1] = steps.to_index
    group by stops.question_id, node_indexes

)

select
    question_id,
    node_indexes,
    [stop.name for stop in path] as node_names,
    [stop.relations for stop in path[:-2]] as relations,
    array_to_string([stop.text for stop in path[:-2]], '; ') as path_text,
    highest_inner_degree
from gathered
