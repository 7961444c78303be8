{{ config(per='question_id') }}

with

replies as ({{ last_replies(ref('int_verify_replies'), ref('int_verify_retries')) }}),

parsed as materialized (

    select
        *,
        {{ stated_answer() }} as candidate
    from replies

)

select
    question_id,
    reading,
    candidate,
    {{ reply_failure('candidate is null') }} as failure,
    if(failure is null, null, {{ reply_excerpt() }}) as detail
from parsed
