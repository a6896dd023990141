# `fileDefault` replaces `default` in a study on a data file.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [studies]
properties:
  studies:
    description: One entry for each study. Its name is that of its folder.
    type: object
    minProperties: 1
    maxProperties: 1000
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        title:
          description: The report's heading; the study's name if there is none.
          type: [string, "null"]
          maxLength: 500
          default: null
        book:
          description: Number the tables and figures as this edition does, and compare with its values. `true` is 2006.
          type: [boolean, integer]
          enum: [false, true, 2006, 2024]
          default: false
        generator:
          description: Synthetic data. A study has either this or `file`.
          type: object
          additionalProperties: false
          properties:
            random:
              description: The stream of the noise. `book` is the 2006 edition's, and `legacy` NumPy's RandomState.
              type: string
              enum: [numpy, book, legacy]
              default: numpy
            seed: {description: The stream's seed., type: integer, minimum: 0, default: 1}
            function:
              description: The true function, by name or as polynomial weights with w0 first.
              type: [string, array]
              if: {type: string}
              then: {enum: [sine, cosine, exp, runge, step]}
              items: {type: number, minimum: -1.0e+100, maximum: 1.0e+100}
              minItems: 1
              maxItems: 31
              default: sine
            noise:
              description: The standard deviation of the noise.
              type: number
              minimum: 0
              maximum: 1.0e+100
              default: 0.3
            x:
              description: linspace(0, 1, N), arange(N) / N, or drawn uniformly from [0, 1).
              type: string
              enum: [linspace, arange, uniform]
              default: linspace
            sizes:
              description: N for each training set. The first is the main one.
              type: array
              items: &size {type: integer, minimum: 1, maximum: 1000000}
              minItems: 1
              maxItems: 12
              uniqueItems: true
              default: [10]
            test_size: {<<: *size, description: The rows of the test set., default: 1000}
        file:
          description: A data file, or just its path.
          type: object
          additionalProperties: false
          required: [path]
          properties:
            path: {description: "Text, xlsx, Parquet, or a folder of Parquet parts.", type: string}
            test: &text {description: A second file to test on., type: [string, "null"], default: null}
            x: {<<: *text, description: "A column's name, or its position from 1."}
            t:
              <<: *text
              description: Likewise. Several, or a pattern with `*`, give a curve for each.
              type: [string, array, "null"]
              items: {type: string}
              minItems: 1
            by: {<<: *text, description: A column that names each row's curve.}
            pool:
              description: Take the columns of t as replicates of one curve.
              type: [boolean, "null"]
              default: null
            sigma: {<<: *text, description: The column of each t's known standard deviation.}
            sheet: {<<: *text, description: The sheet of a workbook.}
            date_order: {<<: *text, description: For dates such as 01/02/2024., enum: [dmy, mdy, ymd, null]}
            decimal: {<<: *text, description: "For numbers such as 7,870.", enum: [point, comma, null]}
            rows:
              <<: *text
              description: The lines that hold the table, as "FIRST:LAST". Either may be left out.
            missing:
              description: Values that drop their row; `none` keeps every value.
              type: array
              items: {type: string}
              default: []
        prepare:
          description: What is done to a file's rows between reading and fitting.
          type: object
          additionalProperties: false
          default: {}
          properties:
            exclude:
              description: Lines of the file to leave out.
              type: array
              items: {type: integer, minimum: 1, maximum: 1000000000000}
              default: []
            x_range:
              description: The lowest and the highest x to fit, as numbers or dates.
              type: [array, "null"]
              items: {type: [number, string]}
              minItems: 2
              maxItems: 2
              default: null
            x_transform: &transform
              description: The function of x that is fitted.
              type: [string, "null"]
              enum: [log, log10, reciprocal, null]
              default: null
            t_transform: {<<: *transform, description: The function of t that is fitted.}
            weight:
              description: Relative weights, whose scale is estimated. 1/x, 1/x2, 1/t or 1/t2; also 1/y^2.
              type: [string, "null"]
              default: null
        grid:
          description: The fits.
          type: object
          additionalProperties: false
          default: {}
          properties:
            max_degree:
              description: M runs from 0 to this. A file has no limit but what its rows can bear.
              type: [integer, "null"]
              minimum: 0
              default: 9
              fileDefault: null
            ln_lambda:
              description: Evenly spaced values of ln λ. λ = 0 is always fitted too.
              type: object
              additionalProperties: false
              default: {}
              properties:
                from: {<<: &ln {type: number, minimum: -600, maximum: 600}, default: -35, fileDefault: -20}
                to: {<<: *ln, default: 0, fileDefault: 4}
                count: {type: integer, minimum: 1, default: 100, fileDefault: 25}
            extra_ln_lambda:
              description: Further values of ln λ.
              type: array
              items: {<<: *ln, type: [number, string], if: {type: string}, then: {enum: ["-inf"]}}
              default: []
            penalty:
              description: On the weights themselves, or on those of x mapped onto [-1, 1].
              type: string
              enum: [raw, scaled]
              default: raw
              fileDefault: scaled
            loss:
              description: "`sum` is equation 1.4; `mean` multiplies λ by N. The first is the main one."
              type: array
              items: {type: string, enum: [sum, mean]}
              minItems: 1
              uniqueItems: true
              default: [sum]
            through_origin: {description: Fix w0 at 0., type: boolean, default: false}
        choose:
          description: How the model in model.json is chosen.
          type: object
          additionalProperties: false
          default: {}
          properties:
            degree: {description: Pin M., type: [integer, "null"], minimum: 0, default: null}
            ln_lambda:
              <<: *ln
              description: Pin ln λ.
              type: [number, string, "null"]
              if: {type: string}
              then: {enum: ["-inf"]}
              default: null
            validation:
              description: How each fit is scored. A number S is S-fold cross-validation.
              type: [string, integer]
              if: {type: string}
              then: {enum: [auto, loo, blocks, forward]}
              minimum: 2
              default: auto
            noise:
              description: "`auto` finds out whether the noise is uneven or correlated; `even` takes it to be neither."
              type: string
              enum: [auto, even]
              default: auto
            outliers:
              description: "`auto` sets gross outliers aside and names them; `keep` fits every row."
              type: string
              enum: [auto, keep]
              default: auto
            max_error:
              description: Take the lowest degree whose largest residual is within this, in the units of t.
              type: [number, "null"]
              exclusiveMinimum: 0
              default: null
        replicates:
          description: Many generated data sets, for bias and variance.
          type: object
          additionalProperties: false
          default: {}
          properties:
            count:
              description: The number of data sets of each size; 0 for none.
              type: integer
              minimum: 0
              maximum: 100000
              default: 0
            sizes:
              description: Values of N besides the generator's.
              type: array
              items: *size
              maxItems: 24
              default: []
        bayes:
          description: The predictive distribution and the evidence of a generated study.
          type: object
          additionalProperties: false
          default: {}
          properties:
            alpha:
              <<: &precision {type: number, minimum: 1.0e-100, maximum: 1.0e+100}
              description: The prior's precision.
              default: 0.005
            beta:
              <<: *precision
              description: The noise's precision in the predictive distribution; else 1 / noise².
              type: [number, "null"]
              default: null
        show:
          description: What the tables, the figures and the report hold.
          type: object
          additionalProperties: false
          default: {}
          properties:
            degrees:
              description: The degrees to tabulate and draw; else 0, 1, 3 and the highest.
              type: array
              items: {type: integer, minimum: 0}
              maxItems: 12
              uniqueItems: true
              default: []
            ln_lambda: &shown
              description: The ridge fits to show; `best` has the least test error.
              type: array
              items: {<<: *ln, type: [number, string], if: {type: string}, then: {enum: ["-inf", best]}}
              minItems: 1
              maxItems: 12
              uniqueItems: true
              default: ["-inf", best, 0]
            second_ln_lambda: {<<: *shown, description: The same for the second loss.}
            level:
              description: The coverage of the bands.
              type: number
              minimum: 0.01
              maximum: 0.999999
              default: 0.95
            figures:
              description: The figures to draw, by name; else all.
              type: [array, "null"]
              items: {type: string}
              default: null
