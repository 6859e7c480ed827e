#include "ganglion/optim/schedule.hpp"

#include "support/catch.hpp"

TEST_CASE("schedules follow their formulas") {
  CHECK(gn::Schedule().multiplier(7, 10) == 1);
  CHECK(gn::Schedule::cosine(0.2).multiplier(5, 10) == Approx(0.6));
  CHECK(gn::Schedule::cosine(0.2).multiplier(10, 10) == Approx(0.2));
  CHECK(gn::Schedule::exponential(0.01).multiplier(5, 10) == Approx(0.1));
  CHECK(gn::Schedule::step(3, 0.5).multiplier(6.9, 10) == Approx(0.25));
  CHECK_ERROR("epochs", gn::Schedule::step(0));
  CHECK_ERROR("factor", gn::Schedule::exponential(2));
}

TEST_CASE("a schedule stays monotone over billions of epochs") {
  for (const gn::Schedule& schedule : {gn::Schedule::cosine(), gn::Schedule::exponential()}) {
    for (int i = 0; i < 30; ++i)
      CHECK(schedule.multiplier(1e8 * (i + 1), 3000000000) < schedule.multiplier(1e8 * i, 3000000000));
  }
}

TEST_CASE("a plateau lowers the rate only when the loss stalls, and then ends") {
  gn::Schedule schedule = gn::Schedule::plateau(2, 0.5);
  for (const double loss : {8, 4, 4, 2}) CHECK(schedule.observe(loss));
  CHECK(schedule.multiplier(4, 100) == 1);
  for (int i = 0; i < 13; ++i) CHECK(schedule.observe(2));
  CHECK(schedule.multiplier(17, 100) == 1.0 / 64);
  CHECK(!schedule.observe(2));
}
