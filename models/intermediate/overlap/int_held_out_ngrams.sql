-- The word n-grams of each distinct held-out text.

with

texts as not materialized (select * from {{ ref('int_question_texts') }}),

passages as (

    select
        arg_min(text_id, (question_id, source)) as text_id,
        {{ word_hashes('context || stem') }} as words
    from texts
    where
        not is_training
        and {{ var('drop_benchmark_overlap') | literal }}
        and (select bool_or(training.is_training) from texts as training)
    group by context, stem

)

select distinct
    text_id,
    unnest({{ ngrams('words', var('overlap_ngram_words') | int) }}) as ngram
from passages
