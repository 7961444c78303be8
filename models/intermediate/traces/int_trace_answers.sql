{{ config(per='question_id') }}

with

replies as ({{ last_replies(ref('int_trace_replies'), ref('int_trace_retries')) }}),

questions as (select * from {{ ref('stg_question_contents') }})

select
    replies.*,
    {{ stated_answer() }} as candidate
from replies
inner join questions using (question_id)
