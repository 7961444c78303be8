{{ config(per='question_id') }}

with

chains as (select * from {{ ref('int_chains') }}),

answers as (select * from {{ ref('int_verifier_answers') }}),

questions as (select * from {{ ref('stg_question_contents') }}),

judgements as materialized ({{ judgements(ref('int_judge_replies'), ref('int_judge_retries')) }}),

-- A letter is compared here; an open answer was compared by the judge.
graded as (

    select
        question_id,
        reading,
        answers.candidate,
        case
            when answers.failure is null
                then coalesce(answers.candidate = answer_letter, judgements.is_same)
        end as is_correct,
        coalesce(answers.failure, judgements.failure) as failure,
        coalesce(answers.detail, {{ reply_excerpt() }}) as detail
    from answers
    inner join questions using (question_id)
    left join judgements using (question_id, reading)

),

verified as (select * from graded where reading = 'with_chain'),

controls as (select * from graded where reading = 'closed_book'),

conclusions as (select * from judgements where reading = 'conclusion'),

decided as (

    select
        question_id,
        chains.attempt,
        chains.chain is not null as has_chain,
        verified.candidate as verifier_answer,
        verified.is_correct,
        controls.is_correct as is_correct_closed_book,
        case
            when chains.failure is not null then ['generate', chains.failure, chains.detail]
            when not conclusions.is_same then ['generate', 'wrong_conclusion', chains.conclusion]
            when conclusions.failure is not null
                then ['verify', conclusions.failure, 'when judging the conclusion']
            when verified.failure is not null then ['verify', verified.failure, verified.detail]
            when verified.is_correct is not true
                then ['verify', 'failed_verification', 'it answered ' || verified.candidate]
        end as verdict
    from chains
    left join verified using (question_id)
    left join controls using (question_id)
    left join conclusions using (question_id)

)

select
    * exclude (verdict),
    verdict[1] as stage,
    verdict[2] as failure,
    left(verdict[3], 300) as detail
from decided
