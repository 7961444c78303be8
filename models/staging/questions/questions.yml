vars:
  max_source_question_characters: 20000  # A question with its context and options.
  max_source_answer_characters: 50000  # An answer with its explanation.

models:
  - name: base_question_rows
    description: One row per row of a source's files, as the reader of its format maps it.
    data_tests:
      - unique: {columns: [source, source_row]}
      # Otherwise a file whose option columns have unusual names would read as open questions.
      - name: answers_have_their_options
        query: >
          select error(file || ' has no column ''options'', yet its answers are letters or option '
            || 'numbers. Name the option columns in `columns`, as in options: [first, second].')
          from {{ ref('base_question_rows') }}
          where format = 'table' and coalesce(answer_key, answer) is not null
          group by source, file
          having bool_and(
            len(options) = 0 and (answer_key is not null or answer similar to '[A-Ja-j0-5]')
          ) and (count(*) > 2 or bool_and(coalesce(answer, 'A') >= 'A'))

  - name: base_answer_keys
    description: >
      One row per input row that has options: the letter or number that names its answer, and the
      option whose text its answer equals.
    data_tests:
      - unique: {columns: [source, source_row]}

  - name: base_answer_bases
    description: One row per file whose answers are numbers, with the number of the first option.
    data_tests:
      - unique: {columns: [source, file]}

  - name: base_question_checks
    description: One row per selected input row, with its gold option or why it is rejected.
    data_tests:
      - unique: {columns: [source, source_row]}

  - name: base_questions
    description: >
      One row per readable question of every source, before any limit. Training questions are
      checked against all of these.

  - name: stg_questions
    description: One row per readable question within its source's limit and --limit.
    columns:
      - name: question_id
        description: >
          The source's name and a hash of question, context and options; exact repeats end in -2,
          -3 and so on. It stays when rows move or the gold answer is corrected.
        data_tests: [unique, not_null]
      - name: source
        description: The source's name in profiles.yml.
      - name: split
        description: Only `train` feeds training data. Every other split is held out.
        data_tests: [not_null]
      - name: id_in_dataset
        description: The source's own id, else the row's position in the source, from 1.
        data_tests: [not_null]
      - name: question
        description: The question, without its options.
        data_tests: [not_null]
      - name: context
        description: Text to show before the question, such as PubMedQA's abstract.
      - name: options
        description: The options, A first. Empty for an open question.
        data_tests: [not_null]
      - name: answer_letter
        description: The gold option's letter. NULL for an open question.
      - name: answer
        description: The gold option's text, or the reference answer of an open question.
        data_tests: [not_null]
      - name: answer_explanation
        description: The source's explanation of the answer.
      - name: subject
        description: The source's specialty or category.
      - name: source_reasoning
        description: The source's own chain, else its explanation, for a blind comparison.
      - name: sample_rank
        description: The rank of the question's hash in its source. A limit of N keeps 1 to N.
      - name: is_traced
        description: The source's `trace` setting.
    data_tests:
      - name: letter_names_the_answer
        query: >
          select question_id from {{ ref('stg_questions') }}
          where if(len(options) = 0, answer_letter is not null,
            options[ascii(answer_letter) - 64] is distinct from answer)

  - name: stg_question_contents
    description: One row per question, with what prompts and graders read of it.
