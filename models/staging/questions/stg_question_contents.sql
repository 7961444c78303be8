-- Ranks and row numbers are left out. They move when questions are added, and every stage would
-- then compute every question again.
select
    question_id,
    context,
    question,
    options,
    answer_letter,
    answer,
    answer_explanation,
    is_traced
from {{ ref('stg_questions') }}
