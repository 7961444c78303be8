medreason:
  target: demo
  outputs:
    # Demo data and a small model that runs in this process: no key, no server, no cost.
    demo:
      path: target/demo.duckdb
      graph: {path: demo/graph.csv}
      embedding: {model: sentence-transformers/all-MiniLM-L6-v2}
      llms:
        small:
          engine: transformers
          model: HuggingFaceTB/SmolLM2-1.7B-Instruct
          concurrency: 8
      roles:
        default: small
        trace: [small]
      sources:
        demo_train: {format: medqa, path: demo/train.jsonl, split: train, trace: false}
        demo_test: {format: medqa, path: demo/test.jsonl, split: test}
      vars:
        # Low caps, because a processor writes a few words a second.
        reply_max_tokens: 80
        chain_max_tokens: 200
        second_ask_factor: 1
        trace_max_tokens: 256
        trace_retry_max_tokens: 256
        link_candidates: 3

    # The paper's run. It cost its authors about $3,600, so start with a pilot:
    #   pipeline build --target prod --limit 20 && pipeline plan --target prod
    prod:
      path: target/prod.duckdb
      max_cost: 10  # Dollars, over all builds of this target.
      graph: {name: primekg}  # A download of 1 GB, once.
      embedding: {model: abhinand/MedEmbed-large-v0.1}
      llms:
        teacher:
          base_url: "{{ env_var('OPENAI_BASE_URL', 'https://api.openai.com/v1') }}"
          model: "{{ env_var('TEACHER_MODEL') }}"
          api_key: "{{ env_var('OPENAI_API_KEY') }}"
          concurrency: 64
          price: {input: 2.75, output: 11.0}  # Dollars per million tokens: set your model's.
      roles:
        default: teacher
        trace: [teacher]
      # The paper's training sources, with limits that total about its 55,000 questions, and its
      # benchmarks. Files come from the Hugging Face Hub; hub.lock.json keeps the commit first seen.
      sources:
        medqa_train:  # All 10,178.
          format: medqa
          hub: bigbio/med_qa
          path: med_qa_en_4options_source/train-*.parquet
          split: train
        medmcqa_train:
          format: medmcqa
          hub: openlifescienceai/medmcqa
          path: data/train-*.parquet
          answer_base: 0
          split: train
          limit: 12000
          trace: false
        pubmedqa_artificial:
          format: pubmedqa
          hub: qiaojin/PubMedQA
          path: pqa_artificial/train-*.parquet
          split: train
          limit: 15000
          trace: false
        pubmedqa_unlabeled:
          format: pubmedqa
          hub: qiaojin/PubMedQA
          path: pqa_unlabeled/train-*.parquet
          split: train
          limit: 4000
          trace: false
        mmlu_medical:  # MMLU is no benchmark here. Questions that MMLU-Pro took over are dropped.
          format: mmlu
          hub: cais/mmlu
          path:
            - anatomy/test-*.parquet
            - clinical_knowledge/test-*.parquet
            - college_biology/test-*.parquet
            - college_medicine/test-*.parquet
            - medical_genetics/test-*.parquet
            - professional_medicine/test-*.parquet
          split: train
          trace: false
        huatuo:
          format: huatuo
          hub: FreedomIntelligence/medical-o1-reasoning-SFT
          path: medical_o1_sft.json
          split: train
          limit: 12000
          trace: false
        # The paper also trains on 666 items of MedXpertQA, whose authors ask that it be neither
        # trained on nor shared. To do so all the same, uncomment this and the `where` of
        # medxpertqa_test. Exports leave its rows out.
        # medxpertqa_train:
        #   format: medxpertqa
        #   hub: TsinghuaC3I/MedXpertQA
        #   path: Text/test.jsonl
        #   where: "split_part(id, '-', 2)::integer <= 1000"
        #   split: train
        #   limit: 666
        #   trace: false

        medqa_validation:
          format: medqa
          hub: bigbio/med_qa
          path: med_qa_en_4options_source/validation-*.parquet
          split: validation
        # This is MedQA with four options. The paper scores the form with five, which is harder:
        # to compare with its figures, use the repository's med_qa_en_source files.
        medqa_test:
          format: medqa
          hub: bigbio/med_qa
          path: med_qa_en_4options_source/test-*.parquet
          split: test
        medmcqa_validation:  # Its test split is published without answers.
          format: medmcqa
          hub: openlifescienceai/medmcqa
          path: data/validation-*.parquet
          answer_base: 0
          split: validation
          trace: false
        # All 1,000 labelled items are held out, because the ids of the 500 official test items are not
        # in this repository. With data/test_ground_truth.json from github.com/pubmedqa/pubmedqa, add
        # `only_ids: THAT_FILE` here, and a `train` copy of this entry with `except_ids: THAT_FILE`.
        pubmedqa_test:
          format: pubmedqa
          hub: qiaojin/PubMedQA
          path: pqa_labeled/train-*.parquet
          split: test
          trace: false
        mmlu_pro_test:
          format: mmlu_pro
          hub: TIGER-Lab/MMLU-Pro
          path: data/test-*.parquet
          where: "category in ('health', 'biology')"
          split: test
          trace: false
        # A third party's copy of the files at github.com/HanjieChen/ChallengeClinicalQA.
        medbullets_op4:
          format: medbullets
          hub: mkieffer/Medbullets
          path: data/op4_test-*
          split: test
          trace: false
        medbullets_op5:
          format: medbullets
          hub: mkieffer/Medbullets
          path: data/op5_test-*
          split: test
          trace: false
        medxpertqa_test:
          format: medxpertqa
          hub: TsinghuaC3I/MedXpertQA
          path: Text/test.jsonl
          # where: "split_part(id, '-', 2)::integer > 1000"  # The part that the paper scores.
          split: test
          trace: false
        # HLE is gated: accept its terms at huggingface.co/datasets/cais/hle, run `hf auth login`, then
        # uncomment this. It may not be redistributed. The paper also trains on 57 of its items, chosen
        # by no published rule, so all are held out here.
        # hle_test:
        #   format: hle
        #   hub: cais/hle
        #   path: data/test-*.parquet
        #   where: "category = 'Biology/Medicine' and coalesce(image, '') = ''"
        #   split: test
        #   trace: false

    # The demo's data, and a tiny model before and after fine-tuning on it: see docs/training.md.
    tuning:
      path: target/tuning.duckdb
      graph: {path: demo/graph.csv}
      llms:
        small: {engine: transformers, model: HuggingFaceTB/SmolLM2-1.7B-Instruct, concurrency: 8}
        base: {engine: transformers, model: HuggingFaceTB/SmolLM2-135M-Instruct}
        filtered: {engine: transformers, model: ./target/filtered}
        unfiltered: {engine: transformers, model: ./target/unfiltered}
      roles:
        default: small
        trace: [base, filtered, unfiltered]
      sources:
        demo_train: {format: medqa, path: demo/train.jsonl, split: train, trace: false}
        demo_test: {format: medqa, path: [demo/test.jsonl, demo/more_test.jsonl], split: test}
      vars:  # The demo's, so that the two targets share the teacher's replies.
        reply_max_tokens: 80
        chain_max_tokens: 200
        second_ask_factor: 1
        trace_max_tokens: 256
        trace_retry_max_tokens: 256
        link_candidates: 3
