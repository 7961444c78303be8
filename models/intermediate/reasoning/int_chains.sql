{{ config(per='question_id') }}

with

replies as ({{ last_replies(ref('int_generate_replies'), ref('int_generate_retries')) }}),

questions as (select * from {{ ref('stg_question_contents') }}),

separated as materialized (

    select
        *,
        -- A heading with nothing after it is no part of the chain.
        nullif(regexp_replace(reply.content, '\n+[#* ]*Conclusion[:*]*$', ''), '') as chain,
        {% if var('check_conclusion') %}
            split_conclusion(chain) as halves
        {% else %}
            {
                reasoning: split_part(chain, 'Conclusion:', 1),
                conclusion: nullif(split_part(chain, 'Conclusion:', 2), '')
            } as halves
        {% endif %}
    from replies

),

examined as materialized (

    select
        separated.*,
        answer_letter,
        {{ reply_failure('chain is null') }} as call_failure,
        parse_answer(halves.conclusion, options).letter as conclusion_letter,
        -- A chain may conclude more than once, and each time must be right.
        list_bool_or([
            parse_answer(part, options).letter <> answer_letter
            for part in string_split(halves.conclusion, chr(10) || 'Conclusion: ')[:-2]
        ]) as has_wrong_start,
        {{ giveaway('chain') }} as giveaway,
        {{ is_recital('halves.reasoning') }} as is_recital,
        {{ used_paths('chain') }} as used_path_ranks
    from separated
    inner join questions using (question_id)
    left join {{ ref('int_path_names') }} using (question_id)

)

-- The filters, in order. The first that applies is the question's outcome.
select
    question_id,
    attempt,
    teacher_saw_answer,
    chain,
    halves.reasoning as steps,
    halves.conclusion,
    conclusion_letter,
    used_path_ranks,
    case
        when chain is null or call_failure <> 'cut_off' then call_failure
        {% if var('drop_cut_off_chains') %}
            when call_failure = 'cut_off' then 'cut_off'
        {% endif %}
        {% if var('check_conclusion') %}
            when halves.conclusion is null then 'no_conclusion'
            when halves.reasoning is null or is_recital then 'no_reasoning'
            when conclusion_letter <> answer_letter or has_wrong_start then 'wrong_conclusion'
            when conclusion_letter is null and answer_letter is not null then 'unclear_conclusion'
        {% endif %}
        {% if var('drop_giveaways') %}
            when giveaway is not null then 'giveaway'
        {% endif %}
        {% if var('require_used_path') %}
            when len(used_path_ranks) = 0 then 'no_path_used'
        {% endif %}
    end as failure,
    case
        when failure = 'giveaway' then giveaway
        when failure is not null then {{ reply_excerpt() }}
    end as detail
from examined
