{{ config(per='question_id') }}

with

answers as (select * from {{ ref('int_trace_answers') }} where reply.status <> 'pending'),

questions as (select * from {{ ref('stg_questions') }}),

judgements as (

    select question_id, model, sample_number, is_same, failure as judge_failure
    from ({{ judgements(ref('int_trace_judge_replies'), ref('int_trace_judge_retries')) }})

)

select
    question_id,
    source,
    split,
    id_in_dataset,
    model,
    sample_number,
    context,
    question,
    options,
    coalesce(
        reply.reasoning,
        nullif(
            regexp_replace(reply.content, '(?i)\s*(^|\n)[\W_]*(final )?answer[*_]*:[^\n]*$', ''), ''
        )
    ) as reasoning,
    reply.content as response,
    reply.reasoning is not null as has_thinking,
    answer as gold_answer,
    answer_letter as gold_answer_idx,
    if(answer_letter is null, candidate, options[ascii(candidate) - 64]) as predicted_answer,
    if(answer_letter is null, null, candidate) as predicted_answer_idx,
    coalesce(candidate = answer_letter, is_same, false) as correct,
    case
        when reply.content is null or judge_failure <> 'unusable_reply' then 'failed'
        when candidate is null or judge_failure is not null then 'unparsed'
        else if(correct, 'correct', 'wrong')
    end as status,
    reply.finish_reason,
    reply.status = 'cut_off' as is_cut_off,
    coalesce(reply.error, 'the judge: ' || judge_failure) as error,
    reply.output_tokens
from answers
inner join questions using (question_id)
left join judgements using (question_id, model, sample_number)
where judge_failure is distinct from 'not_finished'
