vars:
  drop_duplicates: true  # Training questions that repeat one another.
  drop_benchmark_overlap: true  # Training questions that repeat, or nearly, a held-out one.
  drop_rewrites: true  # Also those that say a held-out one in other words.
  rewrite_model: sentence-transformers/all-MiniLM-L6-v2  # A name on the Hub, or a folder.
  rewrite_threshold: 0.72  # The least score of a rewrite; chosen for that model.
  short_answer_words: 1000000  # Copies of an open question conflict only on answers this short.
  wrapping_share: 0.1  # A sentence in this share of a source's questions may be their wrapping.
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
      One row per question, and per rejected held-out row, as plain words. The context and the stem
      are lists of sentences, and the options are sorted. A question whose stem lists options has a
      second row, in which they are split off.
    columns:
      - name: text_id
        description: A compact key for the tables of n-grams.
        data_tests: [unique]
      - name: has_telling_options
        description: False without options, or with those that fit any subject, such as 1, 2 and 3.
      - name: answer
        description: NULL if it is unknown.
      - name: has_telling_answer
        description: False for an answer that fits any subject, such as "all of the above".
      - name: answer_key
        description: Equal for answers with the same words, numbers and symbols.
      - name: fingerprint
        description: Equal for questions that repeat one another.

  - name: int_question_cores
    description: One row per row of int_question_texts, without what many questions are wrapped in.

  - name: int_contained_overlaps
    description: One row per training question and held-out question that stands inside it.
    columns:
      - name: what
        description: The parts of the held-out question that were found.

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

  - name: int_copies
    description: One row per training question and held-out question whose own words it repeats.

  - name: int_question_gists
    description: One row per reading of a question that the search for rewrites compares.
    columns:
      - name: gist_id
        description: Equal for rows with the same stem, options and answer.

  - name: int_rewrites
    description: One row per training question that is no copy, and held-out one that it rewrites.

  - name: int_benchmark_overlaps
    description: One row per training question and held-out question that it repeats.
    columns:
      - name: question_id
        data_tests: [not_null]
      - name: overlap
        description: The share of the wording that they have in common, or a rewrite's score.

  - name: int_held_out_files
    description: >
      One row per held-out source's settings, and per file of it, as they were when checked against.
      `export` and `train` stop if they have changed.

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
