vars:
  drop_duplicates: true  # Training questions that repeat one another.
  drop_benchmark_overlap: true  # Training questions that repeat, or nearly, a held-out one.
  short_answer_words: 3  # Copies of an open question conflict only on answers this short.
  overlap_ngram_words: 5
  overlap_threshold: 0.5  # Shared n-grams, of those in the shorter text; boilerplate left out.
  overlap_min_ngrams: 16  # With fewer shared n-grams, the options must agree too.
  short_overlap_threshold: 0.7  # Shared words, for questions with the same options and answer.
  overlap_extra_words: 8  # Words that one of them may add, if it has all the other's options.
  boilerplate_overlap_threshold: 0.9  # The share to reach where boilerplate is counted too.
  boilerplate_held_out_count: 8  # An n-gram in more held-out texts than this is boilerplate,
  boilerplate_training_count: 100  # and so is one in more training questions than this.

models:
  - name: int_question_texts
    description: >
      One row per question, and per rejected held-out row, as plain words. Options and the answer
      are hashes, and the order of options does not count. An open question that lists options has
      a second row, in which they are split off.
    columns:
      - name: text_id
        description: A compact key for the tables of n-grams.
        data_tests: [unique]
      - name: bare_stems
        description: A short stem without its label, its tag, or both.
      - name: answer
        description: NULL if it is unknown.
      - name: has_exact_answer
        description: Whether the answer is an option, or so short that another text contradicts it.
      - name: fingerprint
        description: Equal for questions that repeat one another.

  - name: int_held_out_ngrams
    description: One row per distinct held-out text and word n-gram in it.

  - name: int_training_ngrams
    description: One row per training question and n-gram that a held-out text has too.

  - name: int_ngram_overlaps
    description: One row per training question and held-out text that share much of their wording.
    columns:
      - name: share
        description: The share of the shorter text's n-grams in both, boilerplate left out.
      - name: whole_share
        description: The share of the longer text's n-grams in both, boilerplate counted.

  - name: int_overlap_candidates
    description: One row per training and held-out question that are worth comparing word by word.

  - name: int_short_overlaps
    description: One row per training and held-out question whose stems and options both agree.

  - name: int_benchmark_overlaps
    description: One row per training question and held-out question that it repeats.
    columns:
      - name: question_id
        data_tests: [not_null]

  - name: int_training_questions
    description: One row per question of a `train` split, with the reason if it may not be used.
    columns:
      - name: question_id
        data_tests: [unique, not_null]
      - name: failure
        description: NULL when the question may be used.
        data_tests:
          - accepted_values: {values: [benchmark_overlap, conflicting_answers, duplicate]}
      - name: detail
        description: The matching question's id and source, and what the two share.

  - name: int_usable_questions
    description: One row per training question that repeats neither another nor a benchmark.
