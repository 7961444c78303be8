select question_id
from {{ ref('int_training_questions') }}
where failure is null
