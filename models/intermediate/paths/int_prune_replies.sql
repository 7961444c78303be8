{{ config(per='question_id', guess={'calls': 0.7, 'input_tokens': 900, 'output_tokens': 20}) }}

with

candidates as (select * from {{ ref('int_candidate_paths') }}),

texts as (select * from {{ ref('int_path_texts') }}),

questions as (select * from {{ ref('stg_question_contents') }}),

path_lists as (

    select
        question_id,
        part,
        count(*) as offered,
        string_agg(path_number || '. ' || path_text, chr(10) order by path_number) as path_list
    from candidates
    inner join texts using (question_id, node_indexes)
    group by question_id, part
    {% if var('prune_in_one_call') %}
        -- When every path could be kept, there is nothing to choose.
        having
            offered > {{ var('max_selected_paths') }}
            or max(rank_in_pair) > {{ var('selected_paths_per_pair') }}
    {% endif %}

),

requests as (

    select
        question_id,
        part,
        offered,
        {{ prompt(
            'prune',
            question='question',
            answer=answer_with_explanation(),
            paths='path_list',
            most_kept='least(offered, ' ~ var('max_selected_paths') ~ ')',
            most_per_pair=var('selected_paths_per_pair')
        ) }} as prompt
    from path_lists
    inner join questions using (question_id)

)

select
    *,
    {{ ask('prune') }} as reply
from requests
