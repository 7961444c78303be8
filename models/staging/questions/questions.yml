vars:
  max_source_question_characters: 20000  # A question with its context and options.
  max_source_answer_characters: 50000  # An answer with its explanation.
  max_rejected_share: 0.5  # A source with more rejected rows stops the build.

models:
  - name: base_question_rows
    description: One row per row of a source's files, as the reader of its format maps it.
    data_tests:
      - unique: {columns: [source, source_row]}

  - name: base_answer_keys
    description: >
      One row per answer column of an input row that has options: the option that the answer names
      as a text, as a label or as a number.
    data_tests:
      - unique: {columns: [source, source_row, answer_column]}

  - name: base_answer_bases
    description: One row per column of numbered answers, with the number of the first option.
    data_tests:
      - unique: {columns: [source, file, answer_column]}

  - name: base_question_checks
    description: One row per selected input row, with its gold option or why it is rejected.
    data_tests:
      - unique: {columns: [source, source_row]}

  - name: source_readings
    description: One row per source, with how it was read. A build prints each new `summary`.
    columns:
      - name: columns_read
        description: The columns that became each field.
      - name: columns_left
        description: The columns that are not read.
      - name: gold_letters
        description: The number of choice questions with each gold letter.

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
