models:
  - name: traces
    description: One row per question, model and sample. Wrong and unparsed traces are here too.
    data_tests:
      - unique: {columns: [question_id, model, sample_number]}
    columns:
      - name: model
        description: The LLM's name in profiles.yml.
      - name: reasoning
        description: The model's thinking, or else its reply without the last "Answer:" line.
      - name: response
        description: The reply, without the thinking.
      - name: predicted_answer_idx
        description: The letter that the reply chose; NULL if it chose none, or several.
      - name: correct
        description: False for an unparsed answer and a failed call too.
        data_tests: [not_null]
      - name: status
        description: correct, wrong, unparsed, or failed (the call, or its judge's, gave no reply).

  - name: correct_traces
    description: >
      The traces that are fit to train on: correct, whole, and of training questions that repeat
      neither one another nor a held-out question.

  - name: benchmark_scores
    description: One row per model, source and split. Unparsed and failed traces count as misses.
    data_tests:
      - name: every_model_gave_a_usable_reply
        query: |
          select
              model,
              case
                  when bool_and(reply.status = 'cut_off')
                      then 'every reply was cut off. Raise trace_retry_max_tokens'
                  when bool_and(reply.status = 'too_long')
                      then 'no request fits the context. Lower trace_max_tokens'
                  else coalesce(
                      min(reply.error),
                      'every reply is all thinking. Mend the server, and give the LLM a new revision'
                  )
              end as cause
          from {{ ref('int_trace_answers') }}
          group by model
          having
              not bool_or(reply.status in ('failed', 'pending'))
              and not bool_or(reply.status = 'ok' and reply.content <> '')
              and count(*) >= if(bool_or(reply.content <> ''), 20, 3)
    columns:
      - name: accuracy
        description: Correct traces over all traces, from 0 to 1.
      - name: accuracy_low
        description: The lower end of Wilson's 95% interval.
      - name: accuracy_high
        description: The upper end of Wilson's 95% interval.

  - name: model_comparisons
    description: One row per ordered pair of models, source and split, on the questions that both have.
    columns:
      - name: difference
        description: The model's accuracy minus the baseline's.
      - name: difference_low
        description: The lower end of the paired 95% interval (Agresti and Min).
      - name: difference_high
        description: The upper end of that interval.
      - name: failed
        description: Questions on which a call of either model failed.
