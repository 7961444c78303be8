# For each format, the columns that a field is read from. The first that a file fills is used.
#   answer_letter  keys: letters or numbers. A second one is compared with the first.
#   answer         keys or texts. All of them are compared.
#   vague_answer   the answer where a file has no other; else compared only if it names options.
#   options        a list, unless each option has a column, such as `opa` or `Option (B)`.
#   unused         columns that look like part of the question, and are not.

table:
  id: [id, question_id]
  question:
    [question, question_text, stem, prompt, prompt.user, messages.user, conversations.user]
  context: &context
    [context, contexts, passage, vignette, clinical_vignette, case_vignette, case_text, scenario]
  options: [options, choices, answer_options, answers, option]
  wrong_options: [wrong_options, wrong_answers, incorrect_answers, distractors]
  answer_letter: [answer_letter, answer_idx, answer_index, correct_letter, cop]
  answer:
    [answer, answer_text, correct_answer, right_answer, answer_key, answerkey, correct_option, gold]
  vague_answer:
    [correct, correct_answers, key, label, response, messages.assistant, conversations.assistant]
  explanation: [explanation, answer_explanation, rationale, exp]
  subject: [subject, specialty, category]
  reasoning: [reasoning]

hle:
  id: [id]
  question: [question]
  answer: [answer]
  answer_type: [answer_type]
  explanation: [rationale]
  subject: [category]
  image: [image]

# Where a file has both `question` and `Question`, the latter goes with the response.
huatuo:
  id: [id]
  question: [question_2, question]
  context: *context
  answer: [response]
  reasoning: [complex_cot]
  unused: [options, answer, answer_idx]

medbullets:
  id: [id, idx]
  question: [question]
  context: *context
  options: [options]
  answer_letter: [answer_idx]
  answer: [answer]
  explanation: [explanation]

medmcqa:
  id: [id]
  question: [question]
  context: *context
  options: []
  answer_letter: [cop]
  explanation: [exp]
  subject: [subject_name]

medqa:
  id: [id]
  question: [question]
  context: *context
  options: [options]
  answer_letter: [answer_idx]
  answer: [answer]

medxpertqa:
  id: [id]
  question: [question]
  context: *context
  options: [options]
  answer_letter: [label]
  subject: [body_system]
  image: [images]

mmlu:
  id: [id, problem_id]
  question: [question, problem_text]
  context: *context
  options: [choices]
  answer_letter: [answer]
  subject: [subject]

mmlu_pro:
  id: [question_id]
  question: [question]
  context: *context
  options: [options]
  answer_letter: [answer, answer_index]
  subject: [category]
  reasoning: [cot_content]

pubmedqa:
  id: [pubid, id]
  question: [question]
  context: [context, contexts]
  answer: [final_decision, long_answer]
  explanation: [long_answer]
  unused: [reasoning_required_pred, reasoning_free_pred]
