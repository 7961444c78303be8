{{ config(
    per='question_id', guess={'calls': 0.8 / attempt ** 2, 'input_tokens': 550, 'output_tokens': 600}
) }}

with

paths as (select * from {{ ref('int_selected_paths') }}),

questions as (select * from {{ ref('stg_question_contents') }}),

path_lists as (

    select
        question_id,
        string_agg('- ' || path_text, chr(10) order by path_rank) as path_list
    from paths
    {% if attempt > 1 %}
        -- Only a chain that was written and found wanting gets another attempt.
        inner join {{ ref('int_verdicts', attempt - 1) }} using (question_id)
        where has_chain and failure not in ('call_failed', 'not_finished')
    {% endif %}
    group by question_id

),

requests as (

    select
        question_id,
        {{ attempt }} as attempt,
        {{ var('teacher_sees_answer') | literal }} as teacher_saw_answer,
        {% if var('teacher_sees_answer') %}
            {{ prompt(
                'generate',
                question=question_with_options(),
                paths='path_list',
                answer="concat('(' || answer_letter || ') ', " ~ answer_with_explanation() ~ ")"
            ) }} as prompt
        {% else %}
            {{ prompt('generate_blind', question=question_with_options(), paths='path_list') }}
                as prompt
        {% endif %}
    from path_lists
    inner join questions using (question_id)

)

select
    *,
    {{ ask(
        'generate',
        var('chain_max_tokens'),
        temperature=var('attempt_temperature') if attempt > 1 else none,
        sample=attempt - 1
    ) }} as reply
from requests
