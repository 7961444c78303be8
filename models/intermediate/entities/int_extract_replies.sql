{{ config(per='question_id', guess={'calls': 1, 'input_tokens': 450, 'output_tokens': 120}) }}

with

questions as (select * from {{ ref('stg_question_contents') }}),

usable as (select * from {{ ref('int_usable_questions') }}),

type_list as (select * from {{ ref('stg_kg_node_types') }}),

requests as (

    select
        {{ judgeable_id() }} as question_id,
        {{ prompt(
            'extract', node_types='node_types', question='question', answer=answer_with_explanation()
        ) }} as prompt
    from questions
    inner join usable using (question_id)
    cross join type_list

)

select
    *,
    {{ ask('extract') }} as reply
from requests
