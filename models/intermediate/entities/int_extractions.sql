{{ config(per='question_id') }}

with

replies as ({{ last_replies(ref('int_extract_replies'), ref('int_extract_retries')) }}),

parsed as materialized (select *, parse_entities(reply.content) as entities from replies)

select
    question_id,
    entities,
    {{ reply_failure('entities is null') }} as failure,
    if(failure is null, null, {{ reply_excerpt() }}) as detail
from parsed
