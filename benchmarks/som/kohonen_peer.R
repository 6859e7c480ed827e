# R's kohonen package takes minutes on the full data, so it is timed on a subset and extrapolated.
suppressMessages(library(kohonen))
set.seed(1)

print_result <- function(workload, value, unit, note) {
  cat(workload, "R kohonen", format(value, digits = 6), unit, paste0(note, "\n"), sep = "\t")
}

load_fashion_mnist <- function(row_count) {
  directory <- Sys.getenv("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")
  file <- gzfile(file.path(directory, "train-images-idx3-ubyte.gz"), "rb")
  on.exit(close(file))
  matrix(as.integer(readBin(file, "raw", 16 + row_count * 784))[-(1:16)], row_count, byrow = TRUE) / 255
}

make_clusters <- function(row_count, column_count) {
  centers <- matrix(4 * rnorm(20 * column_count), 20)
  centers[sample(20, row_count, replace = TRUE), ] + rnorm(row_count * column_count)
}

time_workload <- function(data_name, table, full_row_count, grid_width) {
  grid <- somgrid(grid_width, grid_width, "rectangular")
  # The difference between 4 epochs and 1 epoch excludes the setup and the final search.
  time_step <- function(mode) {
    time_epochs <- function(epochs) {
      system.time(som(table, grid, rlen = epochs, mode = mode, keep.data = FALSE))[["elapsed"]]
    }
    (time_epochs(4) - time_epochs(1)) / 3 / nrow(table)
  }
  size <- paste0(grid_width, "x", grid_width)
  note <- paste("3 epochs of", nrow(table), "rows")
  print_result(paste0("Batch map ", size, ", 10 epochs, ", data_name), time_step("batch") * 10 * full_row_count, "s",
               paste("scaled from", note))
  print_result(paste0("On-line step, ", size, ", ", data_name), time_step("online") * 1e6, "us",
               paste0(note, "; its default bubble neighbourhood"))
}

time_workload("Fashion-MNIST", load_fashion_mnist(2000), 60000, 20)
time_workload("200,000 x 16 clusters", make_clusters(20000, 16), 200000, 30)
