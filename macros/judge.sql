{# An LLM compares the `candidate` of each row with the reference. Letters never come here. #}
{% macro judge(candidates) %}
    with requests as (
        select
            candidates.*,
            {{ prompt(
                'judge',
                question='question',
                reference='left(answer, 6000)',
                candidate='right(candidate, 3000)'
            ) }} as prompt
        from ({{ candidates }}) as candidates
        inner join {{ ref('stg_question_contents') }} using (question_id)
        where answer_letter is null and candidate is not null
    )

    select
        *,
        {{ ask('judge') }} as reply
    from requests
{% endmacro %}

{% macro judge_again(replies) %}
    {{ ask_again('judge', replies, 'parse_judgement(reply.content) is null') }}
{% endmacro %}

{% macro judgements(replies, retries) %}
    select
        *,
        if(reply.status = 'ok', parse_judgement(reply.content), null) as is_same,
        {{ reply_failure('is_same is null') }} as failure
    from ({{ last_replies(replies, retries) }})
{% endmacro %}

{# `question_id`, or an error before an open question is paid for that nothing could judge. #}
{% macro judgeable_id() -%}
    {%- if target.llms_for('judge') -%}
        question_id
    {%- else -%}
        if(answer_letter is null, error('profiles.yml: open questions need roles.judge'), question_id)
    {%- endif -%}
{%- endmacro %}
