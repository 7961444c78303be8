{{ config(per='question_id') }}

with

edges as not materialized (select * from {{ ref('stg_kg_edges') }}),

nodes as (select * from {{ ref('stg_kg_nodes') }}),

wordings as ({{ relation_wordings() }}),

question_steps as (

    select distinct
        question_id,
        step[1] as from_index,
        step[2] as to_index
    from (
        select question_id, unnest(list_zip(node_indexes[:-2], node_indexes[2:])) as step
        from {{ ref('int_candidate_paths') }}
    )

),

steps as (select distinct from_index, to_index from question_steps),

walked_edges as (

    select steps.*, relation, display_relation, true as is_as_stored
    from steps
    inner join edges on steps.from_index = edges.x_index and steps.to_index = edges.y_index
    union all
    select steps.*, relation, display_relation, false as is_as_stored
    from steps
    inner join edges on steps.from_index = edges.y_index and steps.to_index = edges.x_index

),

relations as (

    select
        from_index,
        to_index,
        relation,
        replace(display_relation, '_', ' ') as label,
        bool_or(is_as_stored) as runs_forward,
        bool_or(not is_as_stored) as runs_back
    from walked_edges
    group by all

),

-- A relation with no wording is quoted, in the direction that the file gives it.
statements as (

    select
        from_index,
        to_index,
        relation,
        {{ shown_name('starts.node_name') }} as from_name,
        {{ shown_name('ends.node_name') }} as to_name,
        case
            when coalesce(typed.words, untyped.words) is not null
                then concat_ws(' ', from_name, coalesce(typed.words, untyped.words), to_name)
            when runs_forward and runs_back
                then format('{} and {} are linked by [{}]', from_name, to_name, relations.label)
            when runs_forward then format('{} [{}] {}', from_name, relations.label, to_name)
            else format('{} [{}] {}', to_name, relations.label, from_name)
        end as statement
    from relations
    inner join nodes as starts on relations.from_index = starts.node_index
    inner join nodes as ends on relations.to_index = ends.node_index
    left join wordings as typed
        on lower(relations.label) = typed.label
            and lower(starts.node_type) = typed.from_type
            and lower(ends.node_type) = typed.to_type
    left join wordings as untyped
        on lower(relations.label) = untyped.label and untyped.from_type is null

),

worded as (

    select
        from_index,
        to_index,
        list_sort(list_distinct(list(relation))) as relations,
        array_to_string(list_sort(list_distinct(list(statement))), ', and ') as statement
    from statements
    group by from_index, to_index

)

select * from question_steps
inner join worded using (from_index, to_index)
