glossary:
  source_index: The node on the question's side.
  target_index: The node on the answer's side.
  node_indexes: The path's nodes, from the question's side to the answer's.
  path_number: The number under which the pruning LLM sees the path.
  path_text: The path in words, as LLMs see it.
  highest_inner_degree: The most neighbours of any node between the ends; NULL for a single edge.

models:
  - name: int_pairs
    description: One row per question and pair of a node in it with a node in its answer.
    data_tests:
      - unique: {columns: [question_id, source_index, target_index]}

  - name: int_pair_paths
    description: One row per distinct pair of nodes, with the best of its shortest paths.
    data_tests:
      - unique: {columns: [source_index, target_index]}
    columns:
      - name: path_count
        description: All shortest paths, kept or not; 0 past max_hops.

  - name: int_candidate_paths
    description: One row per path that is offered for a question.

  - name: int_path_steps
    description: One row per question and step of its paths, in words that are true in its direction.
    columns:
      - name: statement
        data_tests: [not_null]

  - name: int_path_texts
    description: One row per candidate path, with its names, relations and words.

  - name: int_prune_replies
    description: "One row per prune call: an LLM keeps the relevant paths by number, or none."
    data_tests:
      - unique: {columns: [question_id, part]}

  - name: int_prune_retries
    description: One row per prune request whose reply could not be used, asked once more.

  - name: int_prunings
    description: One row per prune call, with the numbers kept, best first.

  - name: int_selected_paths
    description: One row per path that the teacher is given for a question.
    data_tests:
      - unique: {columns: [question_id, path_rank]}
