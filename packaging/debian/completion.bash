source <(atoll completion bash)
