{{ config(per='question_id') }}

with

paths as (select * from {{ ref('int_selected_paths') }}),

mention_lists as (

    select
        question_id,
        node_index,
        list_sort(list(distinct {{ singular_words('mention') }})) as mentions
    from {{ ref('int_entities') }}
    group by question_id, node_index

),

stops as (

    select
        question_id,
        path_rank,
        path_text,
        unnest(node_indexes) as node_index,
        unnest(node_names) as node_name
    from paths

),

named_paths as (

    select
        question_id,
        path_rank,
        path_text,
        list_sort(list(list_prepend({{ singular_words('node_name') }}, mentions))) as stops
    from stops
    left join mention_lists using (question_id, node_index)
    group by question_id, path_rank, path_text

)

select
    question_id,
    list_sort(list({ path_rank: path_rank, stops: stops })) as named_paths,
    flatten(list(string_split(lower(path_text), '; ') order by path_rank)) as statements
from named_paths
group by question_id
