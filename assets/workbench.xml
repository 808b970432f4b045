<mujoco model="workbench">
  <!-- The bench's top, and the arm's joints and servos. physics.py adds the sizes, the hand's shapes and the scene. -->
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast" cone="elliptic" impratio="10" tolerance="1e-6">
    <flag autoreset="disable"/>
  </option>
  <size memory="2M"/>

  <default>
    <geom solimp="0.95 0.99 0.001"/>
    <default class="link">
      <joint axis="-1 0 0" armature="0.02"/>
    </default>
    <default class="finger">
      <joint type="slide" armature="0.15"/>
      <position kp="400" kv="16"/>
    </default>
    <default class="servo">
      <intvelocity kp="6000" kv="150" forcerange="-40 40" actrange="-10 10"/>
    </default>
  </default>

  <worldbody>
    <geom name="bench" type="plane" size="1 1 0.1" contype="1" conaffinity="0"/>
    <site name="origin"/>
    <body name="arm:base" gravcomp="1" childclass="link">
      <inertial pos="0 0 0" mass="0.2" diaginertia="0.001 0.001 0.001"/>
      <joint name="base" axis="0 0 1"/>
      <body name="arm:upper" gravcomp="1">
        <inertial pos="0 -0.18 0" mass="0.4" diaginertia="0.004 0.0002 0.004"/>
        <joint name="shoulder"/>
        <body name="arm:fore" gravcomp="1">
          <inertial pos="0 -0.18 0" mass="0.3" diaginertia="0.003 0.0002 0.003"/>
          <joint name="elbow"/>
          <body name="arm:hand" gravcomp="1">
            <inertial pos="0 0 -0.05" mass="0.2" diaginertia="0.0004 0.0004 0.0004"/>
            <joint name="wrist" armature="0.005"/>
            <joint name="roll" axis="0 0 1" armature="0.005"/>
            <site name="tip"/>
            <body name="left-finger" gravcomp="1" childclass="finger">
              <joint name="left" axis="-1 0 0"/>
            </body>
            <body name="right-finger" gravcomp="1" childclass="finger">
              <joint name="right" axis="1 0 0"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <tendon>
    <fixed name="yaw">
      <joint joint="base" coef="1"/>
      <joint joint="roll" coef="1"/>
    </fixed>
    <fixed name="tilt">
      <joint joint="shoulder" coef="1"/>
      <joint joint="elbow" coef="1"/>
      <joint joint="wrist" coef="1"/>
    </fixed>
    <!-- A stiff spring keeps the fingers equally far from the middle, as a gripper's gears do. -->
    <fixed name="gears" stiffness="5000" springlength="0">
      <joint joint="left" coef="1"/>
      <joint joint="right" coef="-1"/>
    </fixed>
  </tendon>

  <actuator>
    <intvelocity class="servo" site="tip" refsite="origin" gear="1 0 0 0 0 0"/>
    <intvelocity class="servo" site="tip" refsite="origin" gear="0 1 0 0 0 0"/>
    <intvelocity class="servo" site="tip" refsite="origin" gear="0 0 1 0 0 0"/>
    <intvelocity tendon="yaw" kp="60" kv="1.5" forcerange="-3 3" actrange="-10 10"/>
    <position class="finger" joint="left"/>
    <position class="finger" joint="right"/>
    <position tendon="tilt" kp="1500" kv="15"/>
  </actuator>
</mujoco>
