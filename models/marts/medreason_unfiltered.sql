{{ config(per='question_id') }}

with

questions as (select * from {{ ref('stg_questions') }}),

chains as (select * from {{ ref('int_last_attempts') }} where has_chain),

paths as (select * from {{ ref('int_selected_paths') }}),

path_lists as (

    select
        question_id,
        -- An ORDER BY inside list() takes four times as long.
        list_select(
            list({
                text: path_text,
                node_indexes: node_indexes,
                node_names: node_names,
                relations: relations,
                is_used: list_contains(used_path_ranks, path_rank)
            }),
            list_grade_up(list(path_rank))
        ) as paths
    from paths
    inner join chains using (question_id)
    group by question_id

)

select
    question_id,
    source as dataset_name,
    id_in_dataset,
    context,
    question,
    options,
    answer_letter,
    answer,
    chain as reasoning,
    steps,
    conclusion,
    paths,
    teacher_saw_answer,
    attempt,
    is_correct_closed_book,
    coalesce(failure, 'kept') as status
from chains
inner join questions using (question_id)
inner join path_lists using (question_id)
