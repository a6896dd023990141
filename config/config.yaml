# Each study is built into results/<name>/. README.md, beside this file, lists every key.
studies:
  book:
    title: Polynomial curve fitting in Bishop's PRML, digit for digit
    book: 2006
    generator:
      random: book
      seed: 1144108930
      function: sine
      noise: 0.3
      x: linspace
      sizes: [10, 15, 100]
      test_size: 1000
    grid:
      max_degree: 9
      ln_lambda: {from: -35, to: 0, count: 100}
      loss: [mean, sum] # The printed tables need `mean`; equation 1.4 says `sum`.
    bayes: {alpha: 0.005, beta: 11.1}
    show:
      ln_lambda: [-inf, best, 0]
      second_ln_lambda: [-inf, -18, 0]

  book_2024:
    title: Polynomial curve fitting in Bishop and Bishop's Deep Learning, digit for digit
    book: 2024
    generator:
      random: legacy
      seed: 0
      function: sine
      noise: 0.15
      x: linspace
      sizes: [10, 15, 100]
      test_size: 1000
    grid:
      max_degree: 9
      ln_lambda: {from: -35, to: 0, count: 71}
      loss: [mean, sum]
    show:
      ln_lambda: [-inf, -18, 0]
      second_ln_lambda: [-inf, -18, 0]

  sine:
    title: Fitting a noisy sine, as the tutorials do
    generator:
      random: numpy
      seed: 1
      function: sine
      noise: 0.3
      x: arange
      sizes: [10, 20, 100]
      test_size: 1000
    grid:
      max_degree: 9
      ln_lambda: {from: -35, to: 0, count: 71}
      loss: sum
    replicates:
      count: 1000
      sizes: [12, 15, 30, 50]
