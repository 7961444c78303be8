{{ config(per='question_id') }}

with

replies as ({{ last_replies(ref('int_prune_replies'), ref('int_prune_retries')) }}),

parsed as materialized (select *, parse_kept(reply.content, offered) as kept from replies)

select
    question_id,
    part,
    kept,
    {{ reply_failure('kept is null') }} as failure,
    if(failure is null, null, {{ reply_excerpt() }}) as detail
from parsed
