{# The call for a row that has `question_id` and `prompt`. #}
{% macro ask(role, max_tokens=none, temperature=none, sample=0, model=none) -%}
    llm(
        {{ role | literal }},
        prompt,
        {% if model %}model := {{ model }},{% endif %}
        max_tokens := {{ max_tokens or var('reply_max_tokens') }},
        temperature := {{ temperature | literal }},
        sample := {{ sample }},
        subject := question_id
    )
{%- endmacro %}

{# A second ask, with a higher cap, for each reply that was cut off or is `unusable`. #}
{% macro ask_again(role, replies, unusable, max_tokens=none) %}
    with requests as (
        select
            question_id,
            reply.request_key as first_request_key,
            any_value(
                prompt[:-2] || {{ prompt('ask_again', request='prompt[-1].content') }}
            ) as prompt
        from {{ replies }}
        where reply.status = 'cut_off' or (reply.status = 'ok' and {{ unusable }})
        group by question_id, first_request_key
    )

    select
        *,
        {{ ask(role, (max_tokens or var('reply_max_tokens')) * var('second_ask_factor'), **kwargs) }}
            as reply
    from requests
{% endmacro %}

{# Each row with the reply that counts: the second, unless there is none or it was refused. #}
{% macro last_replies(replies, retries) %}
    select
        firsts.* exclude (prompt, reply),
        if(
            seconds.reply.status in ('ok', 'cut_off', 'failed', 'pending'),
            seconds.reply,
            firsts.reply
        ) as reply
    from {{ replies }} as firsts
    left join {{ retries }} as seconds
        on firsts.question_id = seconds.question_id
            and firsts.reply.request_key = seconds.first_request_key
{% endmacro %}

{# The outcome of a row whose `reply` is missing or cannot be used; NULL if it can. #}
{% macro reply_failure(unusable='false', outcome='unusable_reply') -%}
    case reply.status
        when 'failed' then 'call_failed'
        when 'pending' then 'not_finished'
        when 'filtered' then 'content_filtered'
        when 'too_long' then 'prompt_too_long'
        when 'refused' then 'request_refused'
        when 'cut_off' then 'cut_off'
        when 'ok' then if({{ unusable }}, {{ outcome | literal }}, null)
    end
{%- endmacro %}

{% macro reply_excerpt() -%}
    coalesce(reply.error, right(reply.content, 200))
{%- endmacro %}

{% macro trace_call(max_tokens) -%}
    {{ ask('trace', max_tokens, var('trace_temperature'), sample='sample_number', model='model') }}
{%- endmacro %}
