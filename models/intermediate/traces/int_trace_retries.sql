{{ config(per='question_id', guess={'calls': 0.03, 'input_tokens': 300, 'output_tokens': 6000}) }}

with

requests as (

    select
        question_id,
        reply.request_key as first_request_key,
        model,
        sample_number,
        any_value(prompt) as prompt
    from {{ ref('int_trace_replies') }}
    where
        reply.status = 'cut_off'
        and {{ var('trace_retry_max_tokens') }} > {{ var('trace_max_tokens') }}
    group by all

)

select
    *,
    {{ trace_call(var('trace_retry_max_tokens')) }} as reply
from requests
