{{ config(
    per='question_id', guess={'calls': 0.75 / attempt ** 2, 'input_tokens': 900, 'output_tokens': 100}
) }}

with

-- The verifier is shown neither the gold answer nor the chain's conclusion.
chains as (select question_id, steps from {{ ref('int_chains') }} where failure is null),

questions as (
    select question_id, context, question, options from {{ ref('stg_question_contents') }}
),

requests as (

    select
        question_id,
        'with_chain' as reading,
        options,
        {{ prompt(
            'verify',
            question=question_with_options(),
            reasoning='steps',
            answer_format=answer_format()
        ) }} as prompt
    from chains
    inner join questions using (question_id)

    {% if var('closed_book_control') %}
        union all

        select
            question_id,
            'closed_book' as reading,
            options,
            {{ prompt(
                'closed_book', question=question_with_options(), answer_format=answer_format()
            ) }} as prompt
        from chains
        inner join questions using (question_id)
    {% endif %}

)

select
    *,
    {{ ask('verify') }} as reply
from requests
