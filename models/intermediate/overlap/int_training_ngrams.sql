-- The n-grams of training questions that a held-out question has too.

with

texts as (select * from {{ ref('int_question_texts') }}),

held_out_ngrams as (select * from {{ ref('int_held_out_ngrams') }}),

passages as (

    select
        text_id,
        {{ word_hashes('context || stem') }} as words
    from texts
    where is_training and exists (select 1 from held_out_ngrams)

),

ngram_lists as (

    select
        text_id,
        {{ ngrams('words', var('overlap_ngram_words') | int) }} as ngrams
    from passages

),

training_ngrams as (

    select
        text_id,
        len(ngrams) as ngram_count,
        unnest(ngrams) as ngram
    from ngram_lists

)

select distinct * from training_ngrams
semi join held_out_ngrams using (ngram)
